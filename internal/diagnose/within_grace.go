package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var withinGrace = &Cause{
	ID: "within-grace",
	Doc: Doc{
		Title: "An ordinary shutdown is under way",
		Meaning: `The pod has been told to stop and still has time. Its deletionTimestamp is the deadline:
			the grace period is already part of it.`,
		Confirm: `The deadline is ahead, or passed less than ten seconds ago, and nothing shows a stall. The
			report also tells of endpoints that still drain, of a preStop sleep that leaves the application
			no time, and of replicas that had to be killed at their deadline.`,
		Fix: `Wait. If replicas are killed at the deadline, handle SIGTERM sooner or raise terminationGracePeriodSeconds.`,
	},
	On: deleting,
	Check: func(p *Pass) {
		if p.overdue() || p.clockLags() || partial(p.pod) {
			return
		}
		f := Finding{Confidence: report.Likely, Severity: report.Info, Summary: "is at its deadline, and should be gone in seconds"}
		if left := p.deadline().Sub(p.now); left > 0 {
			f.Summary = "is shutting down, with " + phrase.Duration(left) + " left"
		}
		f.prove(p.here("status", "deleted %s with a grace period of %s", p.ago(p.deletedAt()), phrase.Duration(p.deadline().Sub(p.deletedAt()))))
		if p.deadline().After(p.pod.DeletionTimestamp.Time) {
			f.prove(p.here("status", "a second delete moved the deadline, and the kubelet keeps to the first"))
		}
		f.advise(step("Wait."))
		for _, e := range p.endpoints() {
			if e.Serving {
				f.prove(seen("service "+p.pod.Namespace+"/"+e.Service, "%s is still draining its connections to the pod", e.Service))
			}
		}
		if p.stage == report.Grace {
			p.noteLongSleep(&f)
		}
		if killed := p.killedAtDeadline(); len(killed) > 0 {
			f.prove(p.here("status", "killed at the deadline, so the grace period is too short: %s", phrase.List(killed)))
			f.advise(step("Handle SIGTERM sooner, or raise terminationGracePeriodSeconds."))
		}
		p.Report(f)
	},
}

func (p *Pass) noteLongSleep(f *Finding) {
	for _, c := range p.stillRunning() {
		if pause, ok := sleepOf(preStop(c)); ok && pause >= podstate.Grace(p.pod)-podstate.KillDelay {
			f.prove(p.here("spec", "the preStop of %s sleeps %s of the %s, leaving the app no time", c.Name, phrase.Duration(pause), phrase.Duration(podstate.Grace(p.pod))))
			f.advise(step("Shorten the preStop sleep, or raise terminationGracePeriodSeconds."))
		}
	}
}

// mostDrainingOwners bounds the pod lists that an ordinary rollout costs.
const mostDrainingOwners = 5

// killedAtDeadline names the pod and those of its replicas that took a SIGKILL when their time ran out.
func (p *Pass) killedAtDeadline() []string {
	replicas := []*corev1.Pod{p.pod}
	if owners := p.owners(p.pod); len(owners) > 0 && owners[0].object.Present() && p.allow("replicas", string(owners[0].UID), mostDrainingOwners) {
		replicas = p.ownedPods(owners[0].object.Or(nil)).Or(replicas)
	}
	var names []string
	for _, pod := range replicas {
		killed := func(c podstate.Container) bool {
			done := c.Status.State.Terminated
			// The final delete moves the timestamp to just after the kill.
			return done != nil && done.ExitCode == podstate.ExitKilled && done.Reason == "Error" && pod.DeletionTimestamp.Sub(done.FinishedAt.Time) < settleTime
		}
		if pod.DeletionTimestamp != nil && slices.ContainsFunc(podstate.Containers(pod), killed) {
			names = append(names, pod.Name)
		}
	}
	return names
}
