package diagnose

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// replicaKey is what replicas that fail alike have in common.
type replicaKey struct {
	owner             types.UID
	symptom           rule.Symptom
	container, reason string
	// detail tells apart the faults that share a reason.
	detail                      string
	exitCode                    int32
	stillStarting, mayBeHealthy bool
}

func (r *run) replicaKeyOf(s *rule.Subject) (replicaKey, bool) {
	if s.Container == nil || kube.OwnerOf(s.Pod) == nil {
		return replicaKey{}, false
	}
	key := replicaKey{owner: kube.OwnerOf(s.Pod).UID, symptom: s.Symptom, container: s.Container.Name, stillStarting: s.StillStarting, mayBeHealthy: s.MayBeHealthy}
	if s.Symptom == rule.CannotStart {
		// A failing pull alternates between two reasons.
		if key.reason, _ = s.Container.Waiting(); key.reason == "ErrImagePull" {
			key.reason = "ImagePullBackOff"
		}
	} else if run := s.Container.LastRun(); run != nil {
		key.reason, key.exitCode = run.Reason, run.ExitCode
	}
	for _, c := range r.causes {
		if c.Variant != nil && c.On&s.Symptom != 0 {
			key.detail += c.Variant(s)
		}
	}
	return key, true
}

const (
	// A group of replicas is examined whole up to examineAllUpTo. A larger one is
	// judged by its first samples, or by more of them when those disagree.
	examineAllUpTo = 5
	samples        = 3
	maxSamples     = 10
	// With more groups than manyGroups, each large group gets only one sample.
	manyGroups = 60
)

var startingBudget = rule.Budget{Limit: 50, What: "the remaining pods that are not ready", Why: "more than %d pods are still starting; name fewer pods"}

func (r *run) examineAll(subjects []*rule.Subject) {
	var groups [][]*rule.Subject
	index := map[replicaKey]int{}
	for _, s := range subjects {
		// Several targets can lead to one object.
		if s.Pod == nil && slices.ContainsFunc(groups, func(g []*rule.Subject) bool { return g[0].Ref == s.Ref }) {
			continue
		}
		key, replica := r.replicaKeyOf(s)
		if i, ok := index[key]; ok && replica {
			groups[i] = append(groups[i], s)
			continue
		}
		index[key] = len(groups)
		groups = append(groups, []*rule.Subject{s})
	}
	large := 0
	for _, group := range groups {
		if len(group) > examineAllUpTo {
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

func (r *run) examineReplicas(group []*rule.Subject, enough int) {
	var (
		votes     = map[report.Cause][]*verdict{}
		model     *verdict
		mostVotes int
	)
	for i, s := range group {
		// A starting replica that shows no fault yet proves nothing about the next one.
		if s.StillStarting {
			if !r.Spend(startingBudget, kube.KubectlName(s.Ref)) {
				r.incomplete = true
				continue
			}
		} else if len(group) > examineAllUpTo && (i >= maxSamples || i >= enough && len(votes) <= 1 && (model != nil || s.MayBeHealthy)) {
			r.addVerdict(s, r.extrapolate(s, model, votes))
			continue
		}
		v := r.examine(s)
		r.addVerdict(s, v)
		if v == nil {
			continue
		}
		// A replica whose log could not be read does not outvote one whose log could.
		if v.Cause.ID == rule.Undetermined {
			model = cmp.Or(model, v)
			continue
		}
		if votes[v.Cause.ID] = append(votes[v.Cause.ID], v); len(votes[v.Cause.ID]) > mostVotes {
			model, mostVotes = v, len(votes[v.Cause.ID])
		}
	}
}

// extrapolate gives a replica the cause of a sampled one. It does not get the sample's
// words, which may be about that one's node, volume or log.
func (r *run) extrapolate(s *rule.Subject, model *verdict, votes map[report.Cause][]*verdict) *verdict {
	if model == nil {
		return nil
	}
	p, f := r.For(s), *model.Finding
	f.Summary = "this pod was not examined, but its status is like that of " + model.Ref.Name
	switch {
	case len(votes) > 1:
		f.Confidence = report.Possible
	case !f.FromStatus || !sameStatus(s.Container, model.Container):
		f.Confidence = f.Confidence.AtMost(report.Likely)
	}
	if !sharesCulprit(s.Pod, model, votes[model.Cause.ID]) {
		f.Culprit, f.Upstream, f.Confidence = report.Ref{}, nil, f.Confidence.AtMost(report.Likely)
		f.Evidence, f.Fix = []report.Evidence{p.Evidencef("status", "pod %s fails in the same way, and has this cause", model.Ref.Name)}, []report.Step{fix.Podcause(p, "Examine this pod:")}
	}
	v := conclude(p, &f)
	v.extrapolated, v.affected.Unexamined = true, true
	return v
}

// sameStatus reports whether two replicas' containers agree on all that a status can prove.
func sameStatus(a, b *podstate.Container) bool {
	messageOf := func(c *podstate.Container) string {
		// The kubelet's back-offs name the pod, and alternate with the error itself.
		if reason, message := c.Waiting(); !slices.Contains([]string{"", "CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull"}, reason) {
			return message
		}
		if run := c.LastRun(); run != nil {
			return run.Message
		}
		return ""
	}
	return a.Image == b.Image && messageOf(a) == messageOf(b)
}

// sharesCulprit reports whether what the samples blame can be the culprit of another replica too.
func sharesCulprit(pod *corev1.Pod, model *verdict, samples []*verdict) bool {
	switch culprit := model.Culprit; culprit.Kind {
	case evidence.Nodes.Kind:
		return culprit.Name == pod.Spec.NodeName
	case evidence.PVCs.Kind:
		return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return kube.ClaimOf(pod, &v) == culprit.Name })
	}
	return !slices.ContainsFunc(samples, func(v *verdict) bool { return v.Culprit != model.Culprit })
}
