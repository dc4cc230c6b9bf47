package diagnose

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/spec"
)

// These are triage's deadlines. ScheduleOf wakes a watch at the same ones.

// recoveredBy is when a running container will have run clearly longer than it did before its crash.
func recoveredBy(c podstate.Container) time.Time {
	lasted, _ := podstate.Lifetime(c.LastRun())
	return c.Status.State.Running.StartedAt.Add(2*lasted + kube.ReadyTime)
}

// readyBy is when a running container has had enough time to get ready.
func readyBy(pod *corev1.Pod, c podstate.Container) time.Time {
	var allowed time.Duration
	if c.ReadinessProbe != nil {
		allowed = kube.Seconds(c.ReadinessProbe.InitialDelaySeconds)
	}
	if c.StartupProbe != nil && (c.Status.Started == nil || !*c.Status.Started) {
		_, allowed = spec.ProbeKillWindow(c.StartupProbe)
	}
	from := c.Status.State.Running.StartedAt.Time
	if from.IsZero() {
		from = pod.CreationTimestamp.Time
	}
	// A container that has run for a long time may be unready for a moment without a fault.
	if ready := podstate.Condition(pod, corev1.ContainersReady); ready != nil && ready.LastTransitionTime.After(from.Add(allowed)) {
		return ready.LastTransitionTime.Add(kube.ReadyTime)
	}
	return from.Add(allowed + kube.ReadyTime)
}

// initDoneBy is when an init container has had enough time for long work.
func initDoneBy(c podstate.Container) time.Time {
	return c.Status.State.Running.StartedAt.Add(kube.PendingTime)
}

// gateOpenBy is when a controller has had enough time to open a pod's gate, if the pod waits for one.
func gateOpenBy(pod *corev1.Pod) (by time.Time, held bool) {
	since, held := kube.GatedSince(pod)
	return since.Add(kube.ReadyTime), held
}

// startedBy is when a pod has had enough time to start, which is sooner if there is a warning about it.
func startedBy(pod *corev1.Pod, warned bool) time.Time {
	if warned {
		return kube.LastProgress(pod).Add(kube.PendingWithWarningTime)
	}
	return kube.LastProgress(pod).Add(kube.PendingTime)
}
