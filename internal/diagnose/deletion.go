package diagnose

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// longDrain is how long a shutdown may take before it is worth a look.
const longDrain = time.Minute

// gracePeriod returns when the kubelet began to stop the pod, and when it will
// send SIGKILL. A second delete can move the deletionTimestamp earlier, and does
// not interrupt a stop that is under way.
func (p *Pass) gracePeriod() (from, until time.Time) {
	until = p.pod.DeletionTimestamp.Time
	from = until.Add(-podstate.Grace(p.pod))
	own := p.pod.Spec.TerminationGracePeriodSeconds
	if own == nil || seconds(*own) <= podstate.Grace(p.pod) || p.reached(report.Network) {
		return from, until
	}
	if e := p.lastEvent(p.pod, saying("Killing", "Stopping container")); e != nil && e.Count == 1 && eventTime(e).Before(from.Add(-clockSlack)) {
		if end := eventTime(e).Add(seconds(*own)); end.After(until) {
			return eventTime(e), end
		}
	}
	return from, until
}

func (p *Pass) deletedAt() time.Time {
	from, _ := p.gracePeriod()
	return from
}

func (p *Pass) deadline() time.Time {
	_, until := p.gracePeriod()
	return until
}

// reached reports whether the deletion is at a stage or past it.
func (p *Pass) reached(stage report.Stage) bool {
	return slices.Index(report.DeletionStages, p.stage) >= slices.Index(report.DeletionStages, stage)
}

// heldByFinalizers reports whether nothing but finalizers keeps the subject.
func (p *Pass) heldByFinalizers() bool {
	if ns, ok := p.object.(*corev1.Namespace); ok {
		return len(ns.Spec.Finalizers) == 0
	}
	return p.pod == nil || p.stage == report.Finalizers
}

// overdue reports whether the deletion has stood at its stage for longer than a
// sound one does. Once the containers have stopped, the rest takes seconds, however
// much of the grace period is left.
func (p *Pass) overdue() bool {
	if p.pod == nil {
		return p.overstays(p.subject)
	}
	// Nobody saves a pod in the few seconds that those stages take.
	return p.seenOverdue() || p.clockLags() && p.reached(report.Network)
}

func (p *Pass) seenOverdue() bool {
	due := p.deadline()
	if p.stage == report.Network || p.stage == report.Volumes {
		if early := lastStop(p.pod, p.deletedAt()).Add(longDrain); early.Before(due) {
			due = early
		}
	}
	return p.now.After(due.Add(settleTime))
}

// lastStop is when the last of a deleted pod's containers ended, and no earlier than the deletion.
func lastStop(pod *corev1.Pod, deleted time.Time) time.Time {
	stopped := deleted
	for _, c := range podstate.Containers(pod) {
		if done := c.Status.State.Terminated; done != nil && done.FinishedAt.After(stopped) {
			stopped = done.FinishedAt.Time
		}
	}
	return stopped
}

func (p *Pass) describeWait(container string) report.Evidence {
	return p.here("status", "%s still runs%s; SIGKILL at %s", container, p.lasting("after", p.deletedAt()), p.deadline().UTC().Format(time.RFC3339))
}

// overstays reports whether an object has been deleted for longer than a sound deletion takes.
func (r *run) overstays(s *subject) bool {
	deleted := s.object.GetDeletionTimestamp()
	return deleted != nil && (r.now.Sub(deleted.Time) > settleTime || r.clockLags() && s.pod == nil)
}
