package files

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	clockGiven = "--now"
	// nameWindow is how far after the newest timestamp a bundle's name is believed. Any further, and its zone was not UTC.
	nameWindow = 30 * time.Minute
)

// anyTime stands in when the files have no time at all. Only ages matter then.
var anyTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// inferredTime is a time, and how it is known.
type inferredTime struct {
	at    time.Time
	basis string
	// exact is set when it is when the files were made, and not only the newest time that they mention.
	exact bool
}

// clock works out when the files were made.
type clock struct {
	// stated is a bundle's own time, and named the one in a bundle's name.
	stated, named, newest inferredTime
}

func (c *clock) setStated(at time.Time, basis string) {
	if at.After(c.stated.at) {
		c.stated = inferredTime{at: at, basis: basis, exact: true}
	}
}

func (c *clock) observe(at time.Time, basis string) {
	if at.After(c.newest.at) && at.Unix() > 0 {
		c.newest = inferredTime{at: at, basis: basis}
	}
}

// read looks only at fields that record the past. Deadlines lie ahead, and a Lease is written by its holder's clock.
func (c *clock) read(object evidence.Object, file string) {
	var newest time.Time
	visit := func(times ...metav1.Time) {
		for _, t := range times {
			if t.After(newest) {
				newest = t.Time
			}
		}
	}
	visit(object.GetCreationTimestamp())
	for _, entry := range object.GetManagedFields() {
		if entry.Time != nil {
			visit(*entry.Time)
		}
	}
	if deadline, grace := object.GetDeletionTimestamp(), object.GetDeletionGracePeriodSeconds(); deadline != nil && grace != nil {
		visit(metav1.NewTime(deadline.Add(-time.Duration(*grace) * time.Second)))
	}
	switch o := object.(type) {
	case *corev1.Pod:
		visitPodTimes(o, visit)
	case *corev1.Node:
		for _, condition := range o.Status.Conditions {
			visit(condition.LastHeartbeatTime, condition.LastTransitionTime)
		}
	case *corev1.Namespace:
		for _, condition := range o.Status.Conditions {
			visit(condition.LastTransitionTime)
		}
	case *corev1.Event:
		visit(o.FirstTimestamp, o.LastTimestamp, metav1.Time(o.EventTime))
		if o.Series != nil {
			visit(metav1.Time(o.Series.LastObservedTime))
		}
	}
	if newest.After(c.newest.at) {
		c.observe(newest, "the newest timestamp in "+file)
	}
}

func visitPodTimes(pod *corev1.Pod, visit func(...metav1.Time)) {
	if pod.Status.StartTime != nil {
		visit(*pod.Status.StartTime)
	}
	for _, condition := range pod.Status.Conditions {
		visit(condition.LastTransitionTime)
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		for _, state := range []corev1.ContainerState{status.State, status.LastTerminationState} {
			if state.Running != nil {
				visit(state.Running.StartedAt)
			}
			if state.Terminated != nil {
				visit(state.Terminated.StartedAt, state.Terminated.FinishedAt)
			}
		}
	}
}

func (s *store) now(given time.Time) inferredTime {
	c := s.clock
	switch {
	case !given.IsZero():
		return inferredTime{at: given, basis: clockGiven, exact: true}
	case !c.stated.at.IsZero():
		return c.stated
	case c.named.at.After(c.newest.at) && c.named.at.Sub(c.newest.at) < nameWindow:
		return c.named
	}
	if deadline := s.firstDeadline(); deadline.at.After(c.newest.at) {
		return deadline
	}
	if c.newest.at.IsZero() {
		return inferredTime{at: anyTime, basis: "an arbitrary date, since the files hold no timestamp"}
	}
	return c.newest
}

// firstDeadline is the earliest deletionTimestamp, if every pod has one. A stuck
// pod stops changing, so its file holds no later time. Beside other pods, moving
// the clock ahead would make their troubles look old.
func (s *store) firstDeadline() (first inferredTime) {
	for key, held := range s.pods.byName {
		if held.decoded == nil || held.decoded.DeletionTimestamp == nil || held.decoded.DeletionTimestamp.Unix() <= 0 {
			return inferredTime{}
		}
		this := inferredTime{at: held.decoded.DeletionTimestamp.Time, basis: "the deletion deadline of " + key.Name + ", since the files hold no later time"}
		if first.at.IsZero() || this.at.Before(first.at) || this.at.Equal(first.at) && this.basis < first.basis {
			first = this
		}
	}
	return first
}
