package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/report"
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

// stillRunning lists the containers that the kubelet has told to stop and that
// have not. A sidecar is told only after the others have gone.
func (p *Pass) stillRunning() []podstate.Container {
	running := podstate.RunningContainers(p.pod)
	if main := slices.DeleteFunc(slices.Clone(running), func(c podstate.Container) bool { return c.Role == report.Sidecar }); len(main) > 0 {
		return main
	}
	return running[max(len(running)-1, 0):]
}

func containerNames(containers []podstate.Container) []string {
	names := make([]string, len(containers))
	for i, c := range containers {
		names[i] = c.Name
	}
	return names
}

// noteOtherFinalizers adds to a finding about one finalizer what was found of each of the others.
func (p *Pass) noteOtherFinalizers(f *Finding) {
	for _, name := range p.pod.Finalizers {
		if i := slices.IndexFunc(p.findings, func(other *Finding) bool { return other.Finalizer == name }); i >= 0 && f.Finalizer != "" && name != f.Finalizer {
			f.Evidence = append(slices.Clip(f.Evidence), p.here("finalizer", "%s holds it too: %s", name, p.findings[i].Summary))
		}
	}
}

func (p *Pass) describeDeletion() *report.Deletion {
	return &report.Deletion{
		Deadline:           p.pod.DeletionTimestamp.UTC(),
		GracePeriodSeconds: int64(podstate.Grace(p.pod).Seconds()),
		BegunBy:            begunBy(p.pod),
		ShownAs:            p.shownAs(),
		Finalizers:         p.pod.Finalizers,
		Endpoints:          p.endpoints(),
	}
}

var disruptors = map[string]string{
	"PreemptionByScheduler":        "the scheduler, to make room for another pod",
	"DeletionByTaintManager":       "the taint manager, for a NoExecute taint",
	"DeletionByDeviceTaintManager": "the taint manager, for a tainted device",
	"EvictionByEvictionAPI":        "an eviction, as in a drain",
	"DeletionByPodGC":              "the pod garbage collector, as its node is gone",
	"TerminationByKubelet":         "the kubelet",
}

func begunBy(pod *corev1.Pod) string {
	c := podstate.Condition(pod, corev1.DisruptionTarget)
	if c == nil || c.Status != corev1.ConditionTrue {
		return ""
	}
	return cmp.Or(disruptors[c.Reason], c.Reason)
}

// shownAs is the STATUS that kubectl prints for a finished pod that is being
// deleted. From Kubernetes 1.31 that is no longer "Terminating".
func (p *Pass) shownAs() string {
	pod := p.pod
	if !podstate.Terminal(pod) {
		return ""
	}
	// The API server is at least as new as the kubelet. With an older one, it may be older too.
	if node := p.nodeOf(pod).node; node.Present() {
		if v, err := version.ParseGeneric(node.Value.Status.NodeInfo.KubeletVersion); err == nil && v.LessThan(version.MajorMinor(1, 31)) {
			return ""
		}
	}
	for _, s := range pod.Status.ContainerStatuses {
		if done := s.State.Terminated; done != nil && done.Reason != "" {
			return done.Reason
		}
	}
	return cmp.Or(pod.Status.Reason, string(pod.Status.Phase))
}

// mostDrainingNamespaces bounds the requests for a detail that no cause rests on.
const mostDrainingNamespaces = 8

// endpoints lists the Services that still hold the pod's address.
func (p *Pass) endpoints() []report.Endpoint {
	if podstate.Terminal(p.pod) || p.pod.Status.PodIP == "" || !p.allow("endpoints", p.pod.Namespace, mostDrainingNamespaces) {
		return nil
	}
	var out []report.Endpoint
	for _, slice := range evidence.EndpointSlices.All(p.Reader, p.pod.Namespace).Value {
		for _, e := range slice.Endpoints {
			if e.TargetRef == nil || e.TargetRef.UID != p.pod.UID {
				continue
			}
			c := e.Conditions
			entry := report.Endpoint{
				Service:     cmp.Or(slice.Labels[discoveryv1.LabelServiceName], slice.Name),
				Serving:     c.Serving == nil || *c.Serving,
				Terminating: c.Terminating != nil && *c.Terminating,
			}
			if !slices.Contains(out, entry) {
				out = append(out, entry)
			}
		}
	}
	return out
}

// forceVerdict says what `kubectl delete --force` would do.
func (p *Pass) forceVerdict() *report.Force {
	verdict := func(v report.Verdict, format string, args ...any) *report.Force {
		return &report.Force{Verdict: v, Reason: fmt.Sprintf(format, args...)}
	}
	node := p.nodeOf(p.pod)
	blocked := slices.ContainsFunc(p.findings, func(f *Finding) bool { return f.BlocksDelete && f.Confidence != report.Possible })
	switch {
	case partial(p.pod):
		return verdict(report.Undecided, "It may still run, and this text does not show its finalizers.")
	case len(p.pod.Finalizers) > 0:
		return verdict(report.Useless, "A force delete leaves finalizers in place.")
	case blocked:
		return verdict(report.Useless, "Admission would refuse a force delete too.")
	case podstate.Mirror(p.pod):
		return verdict(report.Useless, "It mirrors a static pod, which only its manifest on the node controls.")
	case p.pod.Spec.NodeName == "":
		return verdict(report.Safe, "It was never on a node.")
	case inStatefulSet(p.pod) && !p.reached(report.Network):
		return verdict(report.Unsafe, "It may still run: its replacement would be a second writer.")
	case node.lost():
		return verdict(report.Unsafe, "It may still run on %s, with its volumes mounted.", node.name)
	case p.stage == report.Network:
		return verdict(report.Unsafe, "Its sandbox, address and mounts would stay on the node.")
	case p.stage == report.Volumes:
		return verdict(report.Unsafe, "The pod would leave the API and its mounts would stay.")
	}
	return verdict(report.Unsafe, "The pod would leave the API while its containers still run.")
}
