package gate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/kubeletlog"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

const repairNetwork = "Fix the node's network plugin (CNI), container runtime or device driver. The kubelet then finishes the deletion."

// noSandbox is the invariant that the pod's network and devices are released. A late
// clean-up can remove the network of the pod's replacement.
var noSandbox = invariant{
	proofs: []proof{fenced, noSandboxInCapture, reportedEnd, quietLog},
	objections: func(s *nodeState) []report.Check {
		return slices.Concat(s.failedKills(kubeletlog.StopSandbox), s.loggedFailures(repairNetwork, kubeletlog.StopSandbox), s.sandboxInStatus())
	},
	unproven: func(s *nodeState) string {
		if s.writtenByPodGC() {
			return "the pod garbage collector may have set the pod's phase, so nothing shows that the sandbox is gone"
		}
		return "the kubelet has not reported that the pod's sandbox is gone"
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

func (s *nodeState) sandboxInStatus() []report.Check {
	sandbox := podstate.Condition(s.pod, corev1.PodReadyToStartContainers)
	switch {
	// While a container runs, that is the objection.
	case !s.alive || len(s.runningInStatus()) > 0:
	case sandbox != nil && sandbox.Status == corev1.ConditionTrue:
		return objectionf(repairNetwork, "the kubelet is up, and reports the pod's sandbox as ready")
	case !podstate.Terminal(s.pod) && podstate.HasStopped(s.pod):
		return objectionf(repairNetwork, "the containers have stopped, but the kubelet has not released the pod's sandbox and devices")
	}
	return nil
}
