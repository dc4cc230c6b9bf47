package diagnose

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// likeness is what replicas that fail alike have in common.
type likeness struct {
	owner             types.UID
	symptom           symptom
	container, reason string
	// detail tells apart the faults that share a reason.
	detail           string
	exitCode         int32
	early, tentative bool
}

func likenessOf(s *subject) (likeness, bool) {
	if s.container == nil || ownerOf(s.pod) == nil {
		return likeness{}, false
	}
	l := likeness{owner: ownerOf(s.pod).UID, symptom: s.symptom, container: s.container.Name, early: s.early, tentative: s.tentative}
	if s.symptom == unstartable {
		// A failing pull alternates between two reasons.
		var message string
		if l.reason, message = s.container.Waiting(); l.reason == "ErrImagePull" || l.reason == "ImagePullBackOff" {
			l.reason = "ImagePullBackOff"
			if failure := classifyPull(message, s.container.Image); failure != nil {
				l.detail = failure.why
			}
		}
	} else if run := s.container.LastRun(); run != nil {
		l.reason, l.exitCode = run.Reason, run.ExitCode
		if limit, ok := memoryLimitOf(s.pod, *s.container).Get(); ok && run.Reason == "OOMKilled" {
			l.detail = limit.String()
		}
	}
	return l, true
}

const (
	// A group of replicas is examined whole up to wholeGroup. A larger one is
	// judged by its first samples, or by more of them when those disagree.
	wholeGroup  = 5
	samples     = 3
	mostSamples = 10
	// With more groups than manyGroups, one sample has to do for each large one.
	manyGroups = 60
)

var earlyRation = ration{50, "further pods that are not ready", "over %d are still starting; name fewer pods"}

func (r *run) examineAll(subjects []*subject) {
	var groups [][]*subject
	index := map[likeness]int{}
	for _, s := range subjects {
		// Several targets can lead to one object.
		if s.pod == nil && slices.ContainsFunc(groups, func(g []*subject) bool { return g[0].ref == s.ref }) {
			continue
		}
		key, replica := likenessOf(s)
		if i, ok := index[key]; ok && replica {
			groups[i] = append(groups[i], s)
			continue
		}
		index[key] = len(groups)
		groups = append(groups, []*subject{s})
	}
	large := 0
	for _, group := range groups {
		if len(group) > wholeGroup {
			large++
		}
	}
	for _, group := range groups {
		if large > manyGroups {
			r.examineReplicas(group, 1)
		} else {
			r.examineReplicas(group, samples)
		}
	}
}

func (r *run) examineReplicas(group []*subject, enough int) {
	var (
		votes   = map[report.Cause][]*verdict{}
		model   *verdict
		decided int
	)
	for i, s := range group {
		// That one replica shows no fault yet says nothing of the next.
		if s.early {
			if !r.draw(earlyRation, argument(s.ref)) {
				r.unread = true
				continue
			}
		} else if len(group) > wholeGroup && (i >= mostSamples || i >= enough && len(votes) <= 1 && (model != nil || s.tentative)) {
			r.keep(s, r.borrow(s, model, votes))
			continue
		}
		v := r.examine(s)
		r.keep(s, v)
		if v == nil {
			continue
		}
		// A replica whose log could not be read does not outvote one whose log could.
		if v.cause == undetermined {
			model = cmp.Or(model, v)
			continue
		}
		if votes[v.cause.ID] = append(votes[v.cause.ID], v); len(votes[v.cause.ID]) > decided {
			model, decided = v, len(votes[v.cause.ID])
		}
	}
}

// borrow gives a replica the cause of a sampled one. It does not get the sample's
// words, which may be about that one's node, volume or log.
func (r *run) borrow(s *subject, model *verdict, votes map[report.Cause][]*verdict) *verdict {
	if model == nil {
		return nil
	}
	p, f := r.newPass(s), *model.Finding
	f.Summary = "its status is like that of " + model.ref.Name + "; it was not examined itself"
	switch {
	case len(votes) > 1:
		f.Confidence = report.Possible
	case !f.FromStatus || !sameStatus(s.container, model.container):
		f.Confidence = f.Confidence.AtMost(report.Likely)
	}
	if !sharesCulprit(s.pod, model, votes[model.cause.ID]) {
		f.Culprit, f.Upstream, f.Confidence = report.Ref{}, nil, f.Confidence.AtMost(report.Likely)
		f.Evidence, f.Fix = []report.Evidence{p.here("status", "%s has this cause, and fails alike", model.ref.Name)}, []report.Step{p.podcause("Examine it:")}
	}
	v := p.conclude(&f)
	v.borrowed, v.affected.Unexamined = true, true
	return v
}

// sameStatus reports whether two replicas' containers agree on all that a status can prove.
func sameStatus(a, b *podstate.Container) bool {
	said := func(c *podstate.Container) string {
		// The kubelet's back-offs name the pod, and alternate with the error itself.
		if reason, message := c.Waiting(); !slices.Contains([]string{"", "CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull"}, reason) {
			return message
		}
		if run := c.LastRun(); run != nil {
			return run.Message
		}
		return ""
	}
	return a.Image == b.Image && said(a) == said(b)
}

// sharesCulprit reports whether what the samples blame can be the culprit of another replica too.
func sharesCulprit(pod *corev1.Pod, model *verdict, samples []*verdict) bool {
	switch culprit := model.Culprit; culprit.Kind {
	case evidence.Nodes.Kind:
		return culprit.Name == pod.Spec.NodeName
	case evidence.Claims.Kind:
		return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return claimOf(pod, &v) == culprit.Name })
	}
	return !slices.ContainsFunc(samples, func(v *verdict) bool { return v.Culprit != model.Culprit })
}
