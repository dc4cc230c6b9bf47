package diagnose

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
)

// Outlook says, from an object alone, when it is worth a diagnosis.
type Outlook struct {
	// Ripe is false while it is on its way up or out, and in good time.
	Ripe bool
	// Next is when the passing of time can change its verdict. It is zero if it cannot.
	Next time.Time
}

// OutlookOf lets a watcher sleep through an ordinary start or deletion, and wake at its deadline.
func OutlookOf(object evidence.Object, now time.Time) Outlook {
	var (
		o       Outlook
		moments []time.Time
	)
	if pod, ok := object.(*corev1.Pod); ok {
		o.Ripe, moments = showsFault(pod, now), momentsOf(pod)
	} else if deleted := object.GetDeletionTimestamp(); deleted != nil {
		moments = []time.Time{deleted.Add(settleTime), deleted.Add(silentTime)}
	} else {
		o.Ripe = creationRefusal(object) != ""
	}
	for _, m := range moments {
		// The rules count whole seconds, and wait until a moment is past.
		switch m = m.Add(time.Second); {
		case !m.After(now):
			o.Ripe = true
		case o.Next.IsZero() || m.Before(o.Next):
			o.Next = m
		}
	}
	return o
}

func showsFault(pod *corev1.Pod, now time.Time) bool {
	if pod.DeletionTimestamp != nil {
		return false
	}
	r := run{now: now}
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodUnknown || markedByNodeController(pod) ||
		slices.ContainsFunc(podstate.Containers(pod), func(c podstate.Container) bool { return r.symptomOf(pod, c) != 0 })
}

// momentsOf lists the times at which triage, or a deletion's rules, start to see a pod differently.
func momentsOf(pod *corev1.Pod) []time.Time {
	if deadline := pod.DeletionTimestamp; deadline != nil {
		deleted := deadline.Add(-podstate.Grace(pod))
		return []time.Time{deadline.Add(settleTime), deleted.Add(longDrain), lastStop(pod, deleted).Add(longDrain + settleTime)}
	}
	var moments []time.Time
	if since, held := gatedSince(pod); held {
		moments = append(moments, since.Add(readyTime))
	}
	if notStarted(pod) {
		moments = append(moments, lastProgress(pod).Add(complaintTime), lastProgress(pod).Add(silentTime))
	}
	for _, c := range podstate.Containers(pod) {
		running := c.Status.State.Running
		switch {
		case running == nil:
		case !c.Status.Ready:
			moments = append(moments, readyBy(pod, c), running.StartedAt.Add(silentTime))
		case c.Looping(running.StartedAt.Time):
			moments = append(moments, recoveredBy(c), c.LoopEnds())
		}
	}
	return moments
}
