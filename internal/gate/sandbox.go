package gate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/kubeletlog"
	"github.com/podcause/podcause/internal/podstate"
)

const repairNetwork = "Repair the node's network plugin, runtime or device driver; the kubelet then finishes by itself."

// noSandbox is the invariant that the pod's network and devices are released. A late
// clean-up can remove the network of the pod's replacement.
var noSandbox = invariant{
	proofs: []proof{fenced, noSandboxInCapture, reportedEnd, quietLog},
	objections: func(s *nodeState) []objection {
		return slices.Concat(s.failedKills(kubeletlog.StopSandbox), s.loggedFailures(repairNetwork, kubeletlog.StopSandbox), s.sandboxInStatus())
	},
	unproven: func(s *nodeState) string {
		if s.writtenByPodGC() {
			return "the pod garbage collector may have written its phase, so nothing shows that its sandbox is gone"
		}
		return "its kubelet has not reported its sandbox gone"
	},
}

// noSandboxInCapture cannot see an address that is still allocated. A live kubelet releases that before it
// ends the phase, and before it unmounts, which noMounts checks. So one of the two has to have happened,
// or the kubelet has to have been at work for so long that an Event would tell of a failure.
var noSandboxInCapture = proof{
	name: "capture", source: "Linux's /proc", versions: "any",
	shows: func(s *nodeState) (string, bool) {
		if s.alive && (!podstate.Terminal(s.pod) || s.writtenByPodGC() && len(s.mounted()) == 0 && s.readyFor <= eventRepeat) {
			return "", false
		}
		return s.inCapture("no process")
	},
}

func (s *nodeState) sandboxInStatus() []objection {
	sandbox := podstate.Condition(s.pod, corev1.PodReadyToStartContainers)
	switch {
	// While a container runs, that is the objection.
	case !s.alive || len(s.runningInStatus()) > 0:
	case sandbox != nil && sandbox.Status == corev1.ConditionTrue:
		return []objection{objectionf(repairNetwork, "its live kubelet reports its sandbox as ready")}
	case !podstate.Terminal(s.pod) && podstate.HasStopped(s.pod):
		return []objection{objectionf(repairNetwork, "its containers have stopped, and the kubelet has not got its sandbox and devices released")}
	}
	return nil
}
