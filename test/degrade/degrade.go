// Package degrade hides, cuts and garbles the evidence in a snapshot, and checks that the
// verdicts only get weaker: no incident turns into an all-clear, no confidence rises, no
// other cause is confirmed, and no force delete becomes safe.
package degrade

import (
	"context"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

var tries = flag.Int("degrade.tries", 40, "how many degraded copies of each snapshot to diagnose")

// Check degrades a snapshot in many ways, which its name seeds. The source answers
// the questions that the rules ask only when they have less to go by.
func Check(ctx context.Context, name string, whole *evidence.Snapshot, source evidence.Source) (problems []string, err error) {
	before, asked, err := diagnoseFully(ctx, whole.Clone(), source)
	if err != nil {
		return nil, err
	}
	seed := fnv.New64a()
	seed.Write([]byte(name))
	reported := map[string]bool{}
	for try := range *tries {
		s := &degrader{Rand: rand.New(rand.NewPCG(seed.Sum64(), uint64(try))), snapshot: whole.Clone(), asked: asked}
		for range 1 + try%3 {
			s.degrade()
		}
		after, _, err := diagnoseFully(ctx, s.snapshot, source)
		if err != nil {
			return nil, err
		}
		for _, problem := range compare(before, after, s.refused) {
			if !reported[problem] {
				reported[problem] = true
				problems = append(problems, fmt.Sprintf("%s; try %d: %s", problem, try, strings.Join(s.done, ", ")))
			}
		}
	}
	return problems, nil
}

// diagnoseFully returns no report for a run that ends in an error, since an error is not a verdict.
func diagnoseFully(ctx context.Context, s *evidence.Snapshot, source evidence.Source) (*report.Report, []evidence.Query, error) {
	for {
		outcome := diagnose.Run(s, causes.All())
		if len(outcome.Missing) == 0 {
			if outcome.Err != nil {
				outcome.Report = nil
			}
			return outcome.Report, s.Queries(), nil
		}
		answers, err := source.Fetch(ctx, outcome.Missing)
		if err != nil {
			return nil, nil, err
		}
		s.Add(answers)
	}
}

func compare(before, after *report.Report, refused bool) (problems []string) {
	if after == nil {
		return nil
	}
	was := map[report.Entry][]*report.Affected{}
	ofPods := false
	for in, a := range expect.Entries(before) {
		was[a.Entry()] = append(was[a.Entry()], a)
		// These two hold pods that are healthy, or that the API does not have.
		ofPods = ofPods || a.Kind == "Pod" && in.Severity != report.Info && a.Cause != "eviction-blocked" && a.Cause != "ghost-container"
	}
	// A user who may read only pods is told of pods.
	if before.HasProblems() && after.Status() == report.Healthy && (ofPods || !refused) {
		problems = append(problems, "an incident became an all-clear")
	}
	for _, gap := range after.Gaps {
		if strings.Contains(gap.Why, "a bug in podcause") {
			problems = append(problems, gap.What+": "+gap.Why)
		}
	}
	for _, a := range expect.Entries(after) {
		earlier := &report.Affected{Cause: "nothing", Confidence: report.Likely}
		all := was[a.Entry()]
		for _, b := range expect.Entries(before) {
			// With less to see, a ghost may lose its name, and a ReplicaSet its Deployment.
			renamed := a.Cause == b.Cause && (a.UID == b.UID || b.Kind == "Deployment" && strings.HasPrefix(a.Name, b.Name+"-"))
			if len(all) == 0 && renamed {
				all = append(all, b)
			}
		}
		if len(all) > 0 {
			earlier = all[max(slices.IndexFunc(all, func(b *report.Affected) bool { return b.Cause == a.Cause }), 0)]
		}
		safe := func(a *report.Affected) bool { return a.Force != nil && a.Force.Verdict == report.Safe }
		if a.Confidence.Rank() > earlier.Confidence.Rank() || a.Cause != earlier.Cause && a.Confidence == report.Confirmed {
			problems = append(problems, fmt.Sprintf("%s went from %s, %s to %s, %s", expect.Key(a.Ref), earlier.Cause, earlier.Confidence, a.Cause, a.Confidence))
		}
		if safe(a) && !safe(earlier) {
			problems = append(problems, expect.Key(a.Ref)+": a force delete became safe")
		}
	}
	return problems
}
