package diagnose

import (
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

// Trial is one rule, run on one object.
type Trial struct {
	Object report.Ref
	Cause  report.Cause
	// Fired is set when the rule made a finding, whether or not that won.
	Fired bool
}

// Trials shows what a report hides: every rule that was run on each object, even those
// that a diagnosis skips because another cause explains them. Tests of near misses use it.
func Trials(s *evidence.Snapshot, causes []*rule.Cause) (trials []Trial, missing []evidence.Query) {
	r := newRun(s, causes)
	r.record = func(t Trial) { trials = append(trials, t) }
	if r.diagnose() != nil {
		return nil, r.Missing()
	}
	return trials, r.Missing()
}
