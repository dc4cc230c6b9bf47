package diagnose

import (
	"cmp"

	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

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
