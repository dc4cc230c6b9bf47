package diagnose

import (
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

// Trial is one rule, held against one object.
type Trial struct {
	Object report.Ref
	Cause  report.Cause
	// Fired is set when the rule made a finding, whether or not that won.
	Fired bool
}

// Trials shows what a report hides: every rule that was held against each object, even
// those that a run passes over because another explains them. Near misses are tested by it.
func Trials(s *evidence.Snapshot, causes []*rule.Cause) (trials []Trial, missing []evidence.Query) {
	r := newRun(s, causes)
	r.record = func(t Trial) { trials = append(trials, t) }
	if r.diagnose() != nil {
		return nil, r.Missing()
	}
	return trials, r.Missing()
}
