package diagnose

import (
	"iter"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

// verdict is a subject with the finding that explains its present state.
type verdict struct {
	*rule.Subject
	*rule.Finding
	affected report.Affected
	log      *report.Excerpt
	// extrapolated is set when the finding is a sampled replica's.
	extrapolated bool
	// parent is the verdict that this one is folded under.
	parent *verdict
}

func (r *run) addVerdict(s *rule.Subject, v *verdict) {
	verdicts := r.byObject[s.Ref]
	if v != nil {
		r.verdicts, verdicts = append(r.verdicts, v), append(verdicts, v)
	}
	r.byObject[s.Ref] = verdicts
}

// All implements rule.Verdicts.
func (r *run) All() iter.Seq2[*rule.Subject, rule.Finding] {
	return func(yield func(*rule.Subject, rule.Finding) bool) {
		for _, v := range r.verdicts {
			if !yield(v.Subject, *v.Finding) {
				return
			}
		}
	}
}

// Of implements rule.Verdicts.
func (r *run) Of(ref report.Ref) (examined, found bool) {
	verdicts, examined := r.byObject[ref]
	return examined, len(verdicts) > 0
}
