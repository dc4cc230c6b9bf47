package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// examineAtOnce spares pods the waiting times of a scan. Whoever names a pod already suspects it.
func (r *run) examineAtOnce(pods ...*corev1.Pod) {
	for _, pod := range pods {
		r.atOnce[podRef(pod)] = true
	}
}

// triageAtOnce finds the subjects of a pod that a scan would still wait for.
func (r *run) triageAtOnce(pod *corev1.Pod, tentative []*subject) []*subject {
	early := func(s symptom, c *podstate.Container) *subject {
		found := podSubject(pod, s)
		found.container, found.early = c, true
		return found
	}
	var crashed, slow []*subject
	for _, c := range podstate.Containers(pod) {
		switch run, running := c.LastRun(), c.Status.State.Running != nil; {
		// With no readiness probe, this is how a new crash loop looks between two crashes.
		case r.justRestarted(pod, c):
			s := podSubject(pod, crashing)
			s.container, s.tentative = &c, true
			crashed = append(crashed, s)
		case c.Status.Ready || c.Finished():
		// One that is down has failed for certain, whether or not a rule can say why.
		case run != nil && (failed(run) || !running && !partial(pod)) && (!running || !r.now.After(c.LoopEnds())):
			s := early(crashing, &c)
			s.early = running
			crashed = append(crashed, s)
		case running:
			slow = append(slow, early(unready, &c))
		}
	}
	switch {
	case len(crashed) > 0:
		return crashed
	case len(slow) > 0:
		return slow
	case len(tentative) > 0:
		return []*subject{early(tentative[0].symptom, tentative[0].container)}
	case podstate.Ready(pod) || r.doubt(pod) != "":
		return nil
	}
	return []*subject{early(gated, nil)}
}

// justRestarted reports whether a Ready container of a pod that is examined at once has yet to outlive its last run.
func (r *run) justRestarted(pod *corev1.Pod, c podstate.Container) bool {
	run := c.LastRun()
	if !r.atOnce[podRef(pod)] || r.mayBeOlder(pod) || !c.Status.Ready || c.Status.State.Running == nil || afterReboot(c) {
		return false
	}
	lasted, _ := podstate.Lifetime(run)
	return r.now.Before(run.FinishedAt.Add(min(2*lasted+readyTime, silentTime)))
}

// crashesOfLeavingPods finds the containers that were broken before an ordinary deletion
// began. Their pod will go, and its replacement is likely to fail as it did.
func (r *run) crashesOfLeavingPods() []*subject {
	var out []*subject
	for _, v := range r.verdicts {
		if v.symptom != deleting || v.Severity != report.Info || !r.atOnce[v.ref] && r.scope.Files == nil {
			continue
		}
		deleted := r.newPass(v.subject).deletedAt()
		for _, c := range podstate.Containers(v.pod) {
			// The run that the deletion ended is no crash.
			if done := c.Status.State.Terminated; done != nil && !done.FinishedAt.Time.Before(deleted) {
				before := *c.Status
				before.State = corev1.ContainerState{}
				c.Status = &before
			}
			run := c.LastRun()
			crashed := run != nil && failed(run) && run.Reason != "ContainerStatusUnknown" && (c.Status.State.Terminated != nil || !c.Status.Ready && !deleted.After(c.LoopEnds()))
			s := podSubject(v.pod, crashing)
			s.container = &c
			switch reason, _ := c.Waiting(); {
			case c.Role == report.Sidecar && podstate.Terminal(v.pod):
			case crashed || c.Looping(deleted):
				out = append(out, s)
			case !slices.Contains(ordinaryWaits, reason):
				s.symptom = unstartable
				out = append(out, s)
			}
		}
	}
	return out
}
