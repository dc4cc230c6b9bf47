package kube

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
)

// SlowShutdown is how long a shutdown may take before it is worth a look.
const SlowShutdown = time.Minute

// Seconds converts one of the API's counts of seconds.
func Seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }

// ClockSlack covers timestamps in whole seconds, and the kubelet's own delay.
const ClockSlack = 3 * time.Second

const (
	// SettleTime is how long a step of a start or a deletion may take before it counts as stuck.
	SettleTime = 10 * time.Second
	// PendingWithWarningTime is how long a start may take when an Event or the scheduler reports a problem.
	PendingWithWarningTime = 20 * time.Second
	// ReadyTime is how long a container may take to get ready, after its probes' delays.
	ReadyTime = time.Minute
	// PendingTime is how long a start may take when nothing reports a problem.
	PendingTime = 5 * time.Minute
)

// NotStarted reports whether a pod has yet to get as far as one of its containers.
func NotStarted(pod *corev1.Pod) bool {
	notCreated := func(c podstate.Container) bool {
		reason, _ := c.Waiting()
		return reason == "ContainerCreating"
	}
	return pod.Status.Phase == corev1.PodPending && len(podstate.RunningContainers(pod)) == 0 || slices.ContainsFunc(podstate.Containers(pod), notCreated)
}

// LastProgress is when a starting pod last got a step further.
func LastProgress(pod *corev1.Pod) time.Time {
	last := pod.CreationTimestamp.Time
	later := func(t time.Time) {
		if t.After(last) {
			last = t
		}
	}
	if pod.Status.StartTime != nil {
		later(pod.Status.StartTime.Time)
	}
	for _, c := range podstate.Containers(pod) {
		if run := c.LastRun(); run != nil {
			later(run.FinishedAt.Time)
		}
	}
	return last
}

// GatedSince reports whether some controller has yet to open a scheduling or readiness gate of the pod.
func GatedSince(pod *corev1.Pod) (since time.Time, held bool) {
	if HeldByGate(pod) {
		return pod.CreationTimestamp.Time, true
	}
	if ready := podstate.Condition(pod, corev1.PodReady); ready != nil && ready.Reason == "ReadinessGatesNotReady" {
		return ready.LastTransitionTime.Time, true
	}
	return time.Time{}, false
}
