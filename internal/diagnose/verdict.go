package diagnose

import (
	"cmp"
	"iter"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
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

// maxUpstream is the number of a backend's pods that are examined for the sake of their clients.
const maxUpstream = 3

// followUpstream folds each verdict under the fault that explains it, examining
// pods outside the scope as it goes.
func (r *run) followUpstream() {
	for i := 0; i < len(r.verdicts); i++ {
		v := r.verdicts[i]
		// An awaited object blocks the subject even during an ordinary deletion.
		if above := r.worstOn(v, v.Awaits...); above != nil && (above.Severity != report.Info || v.Severity == report.Info) {
			v.parent = above
		}
		for _, pod := range v.Upstream[:min(len(v.Upstream), maxUpstream)] {
			if _, examined := r.byObject[kube.PodRef(pod)]; !examined {
				r.byObject[kube.PodRef(pod)] = nil
				r.examineAll(r.triage(pod))
			}
			if above := r.worstOn(v, kube.PodRef(pod)); above != nil && above.Severity != report.Info {
				v.parent = above
				break
			}
		}
	}
}

// worstOn picks, among the verdicts on some objects, the one to fold a victim under.
func (r *run) worstOn(victim *verdict, refs ...report.Ref) *verdict {
	var worst *verdict
	for _, ref := range refs {
		for _, v := range r.byObject[ref] {
			if !v.descendsFrom(victim) && (worst == nil ||
				cmp.Or(cmp.Compare(v.Severity.Rank(), worst.Severity.Rank()), cmp.Compare(v.Confidence.Rank(), worst.Confidence.Rank())) > 0) {
				worst = v
			}
		}
	}
	return worst
}

// descendsFrom keeps two services that need each other from each being folded under the other.
func (v *verdict) descendsFrom(ancestor *verdict) bool {
	for ; v != nil; v = v.parent {
		if v == ancestor {
			return true
		}
	}
	return false
}
