package diagnose

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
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
