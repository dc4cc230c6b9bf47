package describe

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/source/sink"
)

// eventLife is how long an API server keeps an Event by default.
const eventLife = time.Hour

// printTime is the earliest time at which a description can have been printed.
type printTime struct {
	at  time.Time
	how string
}

// notBefore notes that the description was printed at least age after a time.
func (m *printTime) notBefore(t metav1.Time, age time.Duration, how string) {
	if at := t.Add(age); t.Unix() > 0 && at.After(m.at) {
		m.at, m.how = at, how
	}
}

func (m printTime) send(dst sink.Sink) {
	if !m.at.IsZero() {
		dst.Time(m.at, m.how)
	}
}

func printTimeOfPod(pod *corev1.Pod, events []*corev1.Event, noEvents bool) printTime {
	var m printTime
	// The kubelet dates a static pod's start anew when it restarts.
	if start := pod.Status.StartTime; start != nil && !podstate.Mirror(pod) {
		for _, e := range events {
			if age, ok := ageOf(e.FirstTimestamp); ok && (e.Reason == "Scheduled" || slices.Contains(containerReasons, e.Reason)) {
				m.notBefore(*start, age, "a pod's start plus the age of its Events")
			}
		}
	}
	starts := map[string]*corev1.Event{}
	for _, e := range events {
		if _, name, ok := strings.Cut(e.InvolvedObject.FieldPath, "{"); ok && e.Reason == "Started" {
			starts[strings.TrimSuffix(name, "}")] = e
		}
	}
	var lastStart metav1.Time
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		started := newestStart(s)
		if lastStart.Before(&started) {
			lastStart = started
		}
		// Events are rate-limited, so the last one is of the last start only when all are counted.
		if e := starts[s.Name]; e != nil && e.Count == s.RestartCount+1 {
			if age, ok := ageOf(e.LastTimestamp); ok {
				m.notBefore(started, age, "a container's start plus the age of its Event")
			}
		}
	}
	if pod.DeletionTimestamp != nil {
		if age, ok := ageOf(*pod.DeletionTimestamp); ok && age > 0 {
			if lastStart.IsZero() && pod.Status.StartTime != nil {
				lastStart = *pod.Status.StartTime
			}
			m.notBefore(lastStart, age+podstate.Grace(pod), "a pod's start plus the time that it has been terminating")
		}
	} else if noEvents && podstate.Ready(pod) {
		m.notBefore(lastStart, eventLife, "a container's start plus the hour in which its Events expired")
	}
	if !m.at.IsZero() {
		for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			m.notBefore(newestStart(s), 0, "a container's start")
			if run := (podstate.Container{Status: &s}).LastRun(); run != nil {
				m.notBefore(run.FinishedAt, 0, "the end of a container's last run")
			}
		}
	}
	return m
}

func newestStart(s corev1.ContainerStatus) metav1.Time {
	if s.State.Running != nil {
		return s.State.Running.StartedAt
	}
	if run := (podstate.Container{Status: &s}).LastRun(); run != nil {
		return run.StartedAt
	}
	return metav1.Time{}
}

// printTimeOfNode goes by the Lease, which a live kubelet renews every ten seconds,
// and for a lost node by the Event of its loss.
func printTimeOfNode(node *corev1.Node, renewed metav1.Time, events []*corev1.Event) printTime {
	var m printTime
	m.notBefore(renewed, 0, "the renewal of a node's Lease")
	for _, c := range node.Status.Conditions {
		m.notBefore(c.LastHeartbeatTime, 0, "a node's last heartbeat")
		m.notBefore(c.LastTransitionTime, 0, "the last change of a node's condition")
	}
	ready := podstate.NodeReady(node)
	if ready.Status == "" || ready.Status == corev1.ConditionTrue {
		return m
	}
	least := maxAge
	for _, e := range events {
		if age, ok := ageOf(e.LastTimestamp); ok && e.Reason == "NodeNotReady" {
			least = min(least, age)
		}
	}
	if least < maxAge {
		m.notBefore(ready.LastTransitionTime, least, "the loss of a node plus the age of its Event")
	}
	return m
}
