package diagnose

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/spec"
)

// Schedule says, from an object alone, when it is worth a diagnosis.
type Schedule struct {
	// Due is false while the object is starting or being deleted, and is not late.
	Due bool
	// Next is when the passing of time can change its verdict. It is zero if it cannot.
	Next time.Time
}

// ScheduleOf lets a watcher sleep through an ordinary start or deletion, and wake at its deadline.
func ScheduleOf(object evidence.Object, now time.Time) Schedule {
	var (
		s         Schedule
		deadlines []time.Time
	)
	if pod, ok := object.(*corev1.Pod); ok {
		s.Due, deadlines = showsFault(pod, now), deadlinesOf(pod)
	} else if deleted := object.GetDeletionTimestamp(); deleted != nil {
		deadlines = []time.Time{kube.GoneBy(deleted.Time), deleted.Add(kube.PendingTime)}
	} else {
		s.Due = kube.CreationRefusal(object) != ""
	}
	for _, at := range deadlines {
		// The rules count whole seconds, and wait until a moment is past.
		switch at = at.Add(time.Second); {
		case !at.After(now):
			s.Due = true
		case s.Next.IsZero() || at.Before(s.Next):
			s.Next = at
		}
	}
	return s
}

func showsFault(pod *corev1.Pod, now time.Time) bool {
	if pod.DeletionTimestamp != nil {
		return false
	}
	r := run{Pass: &rule.Pass{Now: now}}
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodUnknown || kube.MarkedByNodeController(pod) ||
		slices.ContainsFunc(podstate.Containers(pod), func(c podstate.Container) bool { return r.symptomOf(pod, c) != 0 })
}

// deadlinesOf lists the times at which triage, or a deletion's rules, start to see a pod differently.
func deadlinesOf(pod *corev1.Pod) []time.Time {
	if deadline := pod.DeletionTimestamp; deadline != nil {
		deleted := deadline.Add(-podstate.Grace(pod))
		return []time.Time{kube.GoneBy(deadline.Time), deleted.Add(kube.SlowShutdown), kube.CleanedUpBy(pod, deleted)}
	}
	var deadlines []time.Time
	if by, held := gateOpenBy(pod); held {
		deadlines = append(deadlines, by)
	}
	if kube.NotStarted(pod) {
		deadlines = append(deadlines, startedBy(pod, true), startedBy(pod, false))
	}
	for _, c := range podstate.Containers(pod) {
		running := c.Status.State.Running
		switch {
		case running == nil:
		case !c.Status.Ready:
			deadlines = append(deadlines, readyBy(pod, c), initDoneBy(c))
		case c.Looping(running.StartedAt.Time):
			deadlines = append(deadlines, recoveredBy(c), c.LoopEnds())
		}
	}
	return deadlines
}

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
