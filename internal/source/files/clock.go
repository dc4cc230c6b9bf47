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

// moment is a time, and how it is known.
type moment struct {
	at  time.Time
	how string
	// exact is set when it is when the files were made, and not only the newest time that they mention.
	exact bool
}

// clock works out when the files were made.
type clock struct {
	// stated is a bundle's own time, and named the one in a bundle's name.
	stated, named, newest moment
}

func (c *clock) state(at time.Time, how string) {
	if at.After(c.stated.at) {
		c.stated = moment{at: at, how: how, exact: true}
	}
}

func (c *clock) observe(at time.Time, how string) {
	if at.After(c.newest.at) && at.Unix() > 0 {
		c.newest = moment{at: at, how: how}
	}
}

// read looks only at fields that record the past. Deadlines lie ahead, and a Lease is written by its holder's clock.
func (c *clock) read(object evidence.Object, file string) {
	var newest time.Time
	see := func(times ...metav1.Time) {
		for _, t := range times {
			if t.After(newest) {
				newest = t.Time
			}
		}
	}
	see(object.GetCreationTimestamp())
	for _, entry := range object.GetManagedFields() {
		if entry.Time != nil {
			see(*entry.Time)
		}
	}
	if deadline, grace := object.GetDeletionTimestamp(), object.GetDeletionGracePeriodSeconds(); deadline != nil && grace != nil {
		see(metav1.NewTime(deadline.Add(-time.Duration(*grace) * time.Second)))
	}
	switch o := object.(type) {
	case *corev1.Pod:
		seePod(o, see)
	case *corev1.Node:
		for _, condition := range o.Status.Conditions {
			see(condition.LastHeartbeatTime, condition.LastTransitionTime)
		}
	case *corev1.Namespace:
		for _, condition := range o.Status.Conditions {
			see(condition.LastTransitionTime)
		}
	case *corev1.Event:
		see(o.FirstTimestamp, o.LastTimestamp, metav1.Time(o.EventTime))
		if o.Series != nil {
			see(metav1.Time(o.Series.LastObservedTime))
		}
	}
	if newest.After(c.newest.at) {
		c.observe(newest, "the newest timestamp in "+file)
	}
}

func seePod(pod *corev1.Pod, see func(...metav1.Time)) {
	if pod.Status.StartTime != nil {
		see(*pod.Status.StartTime)
	}
	for _, condition := range pod.Status.Conditions {
		see(condition.LastTransitionTime)
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		for _, state := range []corev1.ContainerState{status.State, status.LastTerminationState} {
			if state.Running != nil {
				see(state.Running.StartedAt)
			}
			if state.Terminated != nil {
				see(state.Terminated.StartedAt, state.Terminated.FinishedAt)
			}
		}
	}
}

func (s *store) now(given time.Time) moment {
	c := s.clock
	switch {
	case !given.IsZero():
		return moment{at: given, how: clockGiven, exact: true}
	case !c.stated.at.IsZero():
		return c.stated
	case c.named.at.After(c.newest.at) && c.named.at.Sub(c.newest.at) < nameWindow:
		return c.named
	}
	if deadline := s.firstDeadline(); deadline.at.After(c.newest.at) {
		return deadline
	}
	if c.newest.at.IsZero() {
		return moment{at: anyTime, how: "an arbitrary date, since the files hold no timestamp"}
	}
	return c.newest
}

// firstDeadline is the earliest deletionTimestamp, if every pod has one. A stuck
// pod stops changing, so its file holds no later time. Beside other pods, moving
// the clock ahead would make their troubles look old.
func (s *store) firstDeadline() (first moment) {
	for key, held := range s.pods.byName {
		if held.live == nil || held.live.DeletionTimestamp == nil || held.live.DeletionTimestamp.Unix() <= 0 {
			return moment{}
		}
		this := moment{at: held.live.DeletionTimestamp.Time, how: "the deletion deadline of " + key.Name + ", since the files hold no later time"}
		if first.at.IsZero() || this.at.Before(first.at) || this.at.Equal(first.at) && this.how < first.how {
			first = this
		}
	}
	return first
}
