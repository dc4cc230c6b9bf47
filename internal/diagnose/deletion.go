package diagnose

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// noteOtherFinalizers adds to a finding about one finalizer what was found of each of the others.
func noteOtherFinalizers(p *rule.Pass, f *rule.Finding) {
	for _, name := range p.Pod.Finalizers {
		if i := slices.IndexFunc(p.Findings, func(other *rule.Finding) bool { return other.Finalizer == name }); i >= 0 && f.Finalizer != "" && name != f.Finalizer {
			f.Evidence = append(slices.Clip(f.Evidence), p.Evidencef("finalizer", "%s also blocks the deletion: %s", name, p.Findings[i].Summary))
		}
	}
}

func describeDeletion(p *rule.Pass) *report.Deletion {
	return &report.Deletion{
		Deadline:           p.Pod.DeletionTimestamp.UTC(),
		GracePeriodSeconds: int64(podstate.Grace(p.Pod).Seconds()),
		BegunBy:            deletedBy(p.Pod),
		ShownAs:            kubectlStatus(p),
		Finalizers:         p.Pod.Finalizers,
		Endpoints:          kube.DrainingEndpoints(p),
	}
}

var disruptors = map[string]string{
	"PreemptionByScheduler":        "the scheduler, to make room for another pod",
	"DeletionByTaintManager":       "the taint manager, for a NoExecute taint",
	"DeletionByDeviceTaintManager": "the taint manager, for a tainted device",
	"EvictionByEvictionAPI":        "an eviction, for example by kubectl drain",
	"DeletionByPodGC":              "the pod garbage collector, because the node is gone",
	"TerminationByKubelet":         "the kubelet",
}

func deletedBy(pod *corev1.Pod) string {
	c := podstate.Condition(pod, corev1.DisruptionTarget)
	if c == nil || c.Status != corev1.ConditionTrue {
		return ""
	}
	return cmp.Or(disruptors[c.Reason], c.Reason)
}

// kubectlStatus is the STATUS that kubectl prints for a finished pod that is being
// deleted. From Kubernetes 1.31 that is no longer "Terminating".
func kubectlStatus(p *rule.Pass) string {
	pod := p.Pod
	if !podstate.Terminal(pod) {
		return ""
	}
	// The API server is at least as new as the kubelet. With an older one, it may be older too.
	if node, ok := kube.NodeOf(p, pod).Node.Get(); ok {
		if v, err := version.ParseGeneric(node.Status.NodeInfo.KubeletVersion); err == nil && v.LessThan(version.MajorMinor(1, 31)) {
			return ""
		}
	}
	for _, s := range pod.Status.ContainerStatuses {
		if done := s.State.Terminated; done != nil && done.Reason != "" {
			return done.Reason
		}
	}
	return cmp.Or(pod.Status.Reason, string(pod.Status.Phase))
}
