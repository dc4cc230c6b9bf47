package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// reportedEnd rests on mergePodStatus, which holds a terminal phase back
// until SyncTerminatingPod has stopped the containers and the sandbox.
var reportedEnd = proof{
	name: "reported end", source: "kubelet/status/status_manager.go", versions: supported,
	shows: func(s *nodeState) (string, bool) {
		return fmt.Sprintf("the kubelet on %s is up, and reported that the pod's containers and sandbox have stopped", s.pod.Spec.NodeName), s.kubeletReportedEnd()
	},
}

// kubeletReportedEnd reports whether a live kubelet, and nobody else, turned the phase terminal.
func (s *nodeState) kubeletReportedEnd() bool {
	return s.alive && podstate.Terminal(s.pod) && podstate.HasStopped(s.pod) && !s.writtenByPodGC()
}

// writtenByPodGC reports whether the pod garbage collector may have written the phase. It leaves a condition
// only when the Node is gone, and none on an out-of-service node (controller/podgc, gcTerminating).
// Once that taint is removed, only managedFields tells.
func (s *nodeState) writtenByPodGC() bool {
	disruption := podstate.Condition(s.pod, corev1.DisruptionTarget)
	marked := disruption != nil && disruption.Reason == "DeletionByPodGC" || slices.ContainsFunc(s.pod.ManagedFields, evidence.PhaseByControllerManager)
	return s.pod.Status.Phase == corev1.PodFailed && (s.outOfService || marked)
}

func (s *nodeState) statuses() []corev1.ContainerStatus {
	status := &s.pod.Status
	return slices.Concat(status.InitContainerStatuses, status.ContainerStatuses, status.EphemeralContainerStatuses)
}

// containersEnded is when the last of the pod's containers ended. It is zero if none ran.
func (s *nodeState) containersEnded() (ended time.Time) {
	for _, c := range s.statuses() {
		if end := c.State.Terminated; end != nil && end.FinishedAt.After(ended) {
			ended = end.FinishedAt.Time
		}
	}
	return ended
}

// sandboxEnded is when the kubelet reported that the pod has no sandbox, or zero.
func (s *nodeState) sandboxEnded() time.Time {
	if c := podstate.Condition(s.pod, corev1.PodReadyToStartContainers); c != nil && c.Status == corev1.ConditionFalse {
		return c.LastTransitionTime.Time
	}
	return time.Time{}
}

// stoppedByDeletion reports whether only its deletion can have ended the pod. The server gives a pod that
// has already ended a grace period of zero on the first delete, which a controller sends a moment later.
func (s *nodeState) stoppedByDeletion() bool {
	// The kubelet gives a reason when it ends a pod of its own accord: an eviction, a deadline, a shutdown.
	disruption := podstate.Condition(s.pod, corev1.DisruptionTarget)
	if s.pod.Status.Reason != "" || disruption != nil && disruption.Reason == corev1.PodReasonTerminationByKubelet {
		return false
	}
	always, ended := s.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways, s.containersEnded()
	return slices.ContainsFunc(podstate.Containers(s.pod), func(c podstate.Container) bool {
		end := c.Status.State.Terminated
		// A sidecar is signalled when the pod finishes by itself too.
		if end == nil || c.Role == report.Sidecar && !always || c.Role == report.InitContainer || end.Reason == "OOMKilled" || end.FinishedAt.Time.Before(ended) {
			return false
		}
		if always && c.RestartPolicy == nil {
			// One that crashes may have ended by itself, just before a force delete.
			return c.Status.RestartCount == 0 || podstate.Signalled(end)
		}
		// Any program can exit with a signal's code, so the kubelet has to say that it sent one.
		return podstate.Signalled(end) && c.LivenessProbe == nil && c.StartupProbe == nil && evidence.Find(s.events, func(e *corev1.Event) bool {
			return e.Reason == "Killing" && e.Message == "Stopping container "+c.Name
		}).Present()
	})
}

// stoppingBefore reports whether the kubelet had begun to stop the pod in an earlier second than that of its end.
func (s *nodeState) stoppingBefore(ended time.Time) bool {
	// SIGKILL follows the stop signal by a second at least, even on a force delete.
	killed := slices.ContainsFunc(s.statuses(), func(c corev1.ContainerStatus) bool {
		end := c.State.Terminated
		return end != nil && end.ExitCode == podstate.ExitKilled && end.Reason != "OOMKilled" && end.FinishedAt.Time.Equal(ended)
	})
	return killed || evidence.Find(s.events, func(e *corev1.Event) bool {
		return e.Reason == "Killing" && strings.HasPrefix(e.Message, "Stopping container") && lastSeen(e).Before(ended)
	}).Present()
}
