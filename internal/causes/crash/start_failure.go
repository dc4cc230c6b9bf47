package crash

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
)

var (
	sandboxReasons = []string{"FailedCreatePodSandBox", "NetworkNotReady", "FailedCreatePodContainer"}
	mountReasons   = []string{"FailedMount", "FailedAttachVolume", "FailedMapVolume"}
)

// lastStartFailure is the kubelet's latest complaint of what comes before a pod's
// containers. It mounts the volumes before it makes the sandbox, so a failure to make
// one is further on, while it lasts. The network and the cgroup are checked before either.
func lastStartFailure(p *rule.Pass) *corev1.Event {
	among := func(reasons []string) *corev1.Event {
		return kube.LastEvent(p, p.Pod, func(e *corev1.Event) bool { return slices.Contains(reasons, e.Reason) })
	}
	sandbox, mount := among(sandboxReasons), among(mountReasons)
	if made := podstate.Condition(p.Pod, corev1.PodReadyToStartContainers); made != nil && made.Status == corev1.ConditionTrue {
		return nil
	}
	if sandbox != nil && mount != nil && kube.EventTime(mount).After(kube.EventTime(sandbox)) && (sandbox.Reason != "FailedCreatePodSandBox" || !kube.RecentWarning(p, sandbox)) {
		sandbox = nil
	}
	// Once an image is being pulled, both are done.
	pull := among([]string{"Pulling", "Pulled"})
	if last := cmp.Or(sandbox, mount); last != nil && (pull == nil || kube.EventTime(last).After(kube.EventTime(pull))) {
		return last
	}
	return nil
}
