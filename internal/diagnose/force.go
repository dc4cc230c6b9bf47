package diagnose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// forceVerdict says what `kubectl delete --force` would do. Only a pod that no kubelet
// ever had is safe; for any other, the proof takes the checks of a release.
func forceVerdict(p *rule.Pass) *report.Force {
	verdict := func(v report.Verdict, format string, args ...any) *report.Force {
		return &report.Force{Verdict: v, Reason: fmt.Sprintf(format, args...)}
	}
	node := kube.NodeOf(p, p.Pod)
	blocked := slices.ContainsFunc(p.Findings, func(f *rule.Finding) bool { return f.BlocksDelete && f.Confidence != report.Possible })
	switch {
	case kube.Partial(p.Pod):
		return verdict(report.Undecided, "The pod may still be running, and the input does not show its finalizers.")
	case len(p.Pod.Finalizers) > 0:
		return verdict(report.Useless, "A force delete does not remove finalizers.")
	case blocked:
		return verdict(report.Useless, "An admission webhook or policy would deny a force delete too.")
	case podstate.Mirror(p.Pod):
		return verdict(report.Useless, "This is the mirror of a static pod, which only the manifest on the node controls.")
	case neverOnNode(p.Pod):
		return verdict(report.Safe, "The pod was never on a node.")
	case p.Pod.Spec.NodeName == "":
		return verdict(report.Undecided, "The pod has no nodeName, but nothing proves that it was never on a node.")
	case kube.InStatefulSet(p.Pod) && !kube.ReachedStage(p, report.Network):
		return verdict(report.Unsafe, "The pod may still be running, and its replacement would be a second writer.")
	case node.Lost():
		return verdict(report.Unsafe, "The pod may still be running on %s, with its volumes mounted.", node.Name)
	case p.Stage == report.Network:
		return verdict(report.Unsafe, "The pod's sandbox, IP address and mounts would stay on the node.")
	case p.Stage == report.Volumes:
		return verdict(report.Unsafe, "The pod would be removed, but its mounts would stay behind.")
	}
	return verdict(report.Unsafe, "The pod would be removed while its containers still run.")
}

// neverOnNode asks for more than an empty nodeName, which a copy with lines missing has too.
// The API server gives an unscheduled pod no grace period, and only a kubelet writes the rest of a status.
func neverOnNode(pod *corev1.Pod) bool {
	status, scheduled := &pod.Status, podstate.Condition(pod, corev1.PodScheduled)
	return pod.Spec.NodeName == "" && pod.DeletionGracePeriodSeconds != nil && podstate.Grace(pod) == 0 &&
		(status.Phase == corev1.PodPending || status.Phase == corev1.PodFailed) &&
		(scheduled == nil || scheduled.Status != corev1.ConditionTrue) &&
		status.StartTime == nil && status.HostIP == "" && len(status.ContainerStatuses)+len(status.InitContainerStatuses) == 0
}
