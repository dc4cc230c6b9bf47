package diagnose

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

type containerKey struct {
	pod  report.Ref
	name string
}

// restartedOnRequest reports whether a running container's last restart was the kubelet's way of applying a
// change to its spec: a resize or a new image. The messages are those of computePodActions in pkg/kubelet/kuberuntime.
func (p *Pass) restartedOnRequest() bool {
	run := p.container.LastRun()
	if run == nil || run.Reason == "OOMKilled" || p.container.Status.State.Running == nil {
		return false
	}
	e := p.containerEvent(p.container.Name, "Killing", "")
	if e == nil || !during(e, run) || eventTime(e).After(run.FinishedAt.Add(clockSlack)) {
		return false
	}
	// An Event from just before a short run is about the run before it.
	return eventTime(e).After(run.StartedAt.Time) && (strings.Contains(e.Message, "resize requires restart") || strings.Contains(e.Message, "definition changed"))
}

// excuseRestart takes a restart that was asked for as no crash, and returns what is left to explain, if anything is.
func (r *run) excuseRestart(s *subject) *subject {
	r.excused[containerKey{s.ref, s.container.Name}] = true
	if s.container.Status.Ready {
		return nil
	}
	rest := *s
	rest.symptom, rest.early = unready, false
	if r.clockLags() || r.now.After(readyBy(s.pod, *s.container)) {
		return &rest
	}
	if rest.early = r.atOnce[s.ref]; rest.early {
		return &rest
	}
	return nil
}

// restartsAll reports whether a container's exit can restart every container of its pod.
func restartsAll(c podstate.Container) bool {
	for _, rule := range c.RestartPolicyRules {
		if rule.Action == corev1.ContainerRestartRuleActionRestartAllContainers {
			return true
		}
	}
	return false
}

// sweptAlong reports whether a container was only restarted with the rest, for another one's exit.
func sweptAlong(pod *corev1.Pod, c podstate.Container) bool {
	if run := c.LastRun(); run == nil || run.Reason != podstate.RestartingAll || restartsAll(c) {
		return false
	}
	for _, other := range podstate.Containers(pod) {
		if restartsAll(other) && other.Status.RestartCount >= min(c.Status.RestartCount, 2) {
			return true
		}
	}
	return false
}
