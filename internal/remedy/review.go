// Package remedy carries out a release: the backup, the one write that a
// gate.Permit allows, and the wait for its effect. Nothing else writes to a
// user's objects.
package remedy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/gate"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

// Review is a release that has been checked and not yet carried out.
type Review struct {
	// Result is refused or allowed, until Apply adds what happened.
	Result   *report.Release
	snapshot *evidence.Snapshot
	decision gate.Decision
	// earlierLogs are those that only a review before this one could still read.
	earlierLogs []savedLog
}

// Missing lists what the checks and the backup need, and the snapshot lacks.
func Missing(s *evidence.Snapshot, req gate.Request) []evidence.Query {
	d := gate.Decide(s, req)
	// The checks go first, so that a slow log cannot use up their time.
	if len(d.Missing) > 0 || len(d.Checks) == 0 {
		return d.Missing
	}
	reader := evidence.NewReader(s)
	listBackupContents(reader, d.Pod, nil)
	return reader.Missing()
}

// NewReview judges a request by a diagnosis of its pod and the snapshot behind
// it. earlier is the review before a prompt or a pause, if there was one.
func NewReview(s *evidence.Snapshot, diagnosis *report.Report, req gate.Request, earlier *Review) *Review {
	d := gate.Decide(s, req)
	result := &report.Release{
		SchemaVersion: report.SchemaVersion, ObservedAt: s.Now.UTC(),
		Pod:    report.ReleasedPod{Ref: report.Ref{Kind: "Pod", Namespace: req.Namespace, Name: req.Name}},
		Action: report.ForceDelete, Plan: "Force-delete the pod (grace period 0), if its UID has not changed.",
		Checks: []report.Check{}, Confirmed: []string{}, Leaks: d.Leaks, Gaps: diagnosis.Gaps,
	}
	if req.Finalizer != "" {
		result.Action, result.Finalizer = report.RemoveFinalizer, req.Finalizer
		result.Plan = fmt.Sprintf("Remove only the finalizer %s. It cannot be put back.", req.Finalizer)
	}
	if d.Pod != nil {
		result.Pod.UID, result.Pod.Node = string(d.Pod.UID), d.Pod.Spec.NodeName
	}
	for _, c := range req.Confirmed {
		result.Confirmed = append(result.Confirmed, string(c))
	}
	r := &Review{Result: result, snapshot: s, decision: d}
	if earlier != nil {
		r.earlierLogs = logsLostSince(earlier.snapshot, s)
	}
	var blocking []string
	for _, c := range d.Checks {
		if c.Result != report.CheckPassed {
			blocking = append(blocking, c.Name)
		}
	}
	if len(d.Checks) > 0 {
		result.Checks = append(slices.Clone(d.Checks), r.backupCheck())
	}
	switch refusal := cmp.Or(d.Refusal, r.addDiagnosis(diagnosis)); {
	case earlier != nil && d.Pod != nil && earlier.Result.Pod.UID != result.Pod.UID:
		r.Result = earlier.Result
		r.Refuse(replaced)
	case refusal != "":
		r.Refuse(refusal)
	case d.Permit == nil:
		r.Refuse("the release may not be safe, because these checks did not pass: " + phrase.List(blocking))
	default:
		result.Outcome, result.Summary = report.Allowed, "every check passed"
	}
	return r
}

// Allowed reports whether Apply may be called.
func (r *Review) Allowed() bool { return r.Result.Outcome == report.Allowed }

// Refuse ends the release with nothing changed.
func (r *Review) Refuse(reason string) { r.Result.Outcome, r.Result.Summary = report.Refused, reason }

// DueIn is the pause after which the gate expects its checks to pass, or zero.
func (r *Review) DueIn() time.Duration { return r.decision.DueIn }

// forcing matches the commands that do what a release does.
var forcing = regexp.MustCompile(`podcause release |--force|/metadata/finalizers`)

// addDiagnosis notes the fix to try first, and says so if admission would refuse the write.
func (r *Review) addDiagnosis(diagnosis *report.Report) (refusal string) {
	for _, incident := range diagnosis.Incidents {
		i := slices.IndexFunc(incident.Affected, func(a report.Affected) bool { return a.Ref == r.Result.Pod.Ref })
		if i < 0 || r.decision.Pod == nil {
			continue
		}
		r.Result.Diagnosis = &report.Diagnosis{Cause: incident.Cause, Confidence: incident.Confidence, Summary: incident.Summary}
		if len(incident.Fix) > 0 && !forcing.MatchString(incident.Fix[0].Command) {
			r.Result.Diagnosis.Fix = &incident.Fix[0]
		}
		a := incident.Affected[i]
		if r.Result.Action == report.ForceDelete {
			if a.Force != nil && a.Force.Verdict == report.Useless && len(r.decision.Pod.Finalizers) == 0 {
				return "an admission webhook or policy would also refuse a force delete; fix that first"
			}
			return ""
		}
		blockers := a.Next
		if a.Confidence != report.Possible {
			blockers = append([]report.Cause{a.Cause}, blockers...)
		}
		if at := slices.IndexFunc(blockers, causes.StopsWrites); at >= 0 && a.Stage == report.Finalizers {
			return fmt.Sprintf("an admission webhook or policy would also block this patch (%s); fix that first", blockers[at])
		}
		return ""
	}
	return ""
}
