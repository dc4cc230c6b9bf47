package expect

import (
	"context"
	"fmt"
	"slices"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

// Trials runs every rule on a snapshot, and has the source answer what the snapshot lacks for that.
func Trials(ctx context.Context, s *evidence.Snapshot, source evidence.Source) ([]diagnose.Trial, error) {
	for s = s.Clone(); ; {
		trials, missing := diagnose.Trials(s, causes.All())
		if len(missing) == 0 {
			return trials, nil
		}
		answers, err := source.Fetch(ctx, missing)
		if err != nil {
			return nil, err
		}
		s.Add(answers)
	}
}

// CheckSilent holds the fault's near misses to the rules themselves: a rule that fires
// and then loses to another has still been fooled. Each line must name one of the objects.
func (f Fault) CheckSilent(trials []diagnose.Trial, objects []report.Ref) (problems []string) {
	for _, s := range f.Silent {
		if !slices.ContainsFunc(objects, s.Matches) {
			problems = append(problems, fmt.Sprintf("%s: the silent line names nothing that exists", s.Object))
		}
		for _, trial := range trials {
			if trial.Fired && s.Concerns(trial) {
				problems = append(problems, fmt.Sprintf("%s: the rule %s fires on its near miss", Key(trial.Object), trial.Cause))
			}
		}
	}
	return problems
}

// Concerns reports whether a line is about that rule on that object.
func (w Want) Concerns(trial diagnose.Trial) bool {
	return w.Matches(trial.Object) && slices.Contains(w.Causes, trial.Cause)
}
