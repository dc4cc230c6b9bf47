package diagnose

import (
	"strings"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

type containerKey struct {
	pod  report.Ref
	name string
}

// wasRestartedOnRequest reports whether a running container's last restart was the kubelet's way of applying a
// change to its spec: a resize or a new image. The messages are those of computePodActions in pkg/kubelet/kuberuntime.
func wasRestartedOnRequest(p *rule.Pass) bool {
	run := p.Container.LastRun()
	if run == nil || run.Reason == "OOMKilled" || p.Container.Status.State.Running == nil {
		return false
	}
	e := kube.ContainerEvent(p, p.Container.Name, "Killing", "")
	if e == nil || !kube.DuringRun(e, run) || kube.EventTime(e).After(run.FinishedAt.Add(kube.ClockSlack)) {
		return false
	}
	// An Event from just before a short run is about the run before it.
	return kube.EventTime(e).After(run.StartedAt.Time) && (strings.Contains(e.Message, "resize requires restart") || strings.Contains(e.Message, "definition changed"))
}

// afterRequestedRestart takes a restart that was asked for as no crash, and returns what is left to explain, if anything is.
func (r *run) afterRequestedRestart(s *rule.Subject) *rule.Subject {
	r.restartedOnRequest[containerKey{s.Ref, s.Container.Name}] = true
	if s.Container.Status.Ready {
		return nil
	}
	rest := *s
	rest.Symptom, rest.StillStarting = rule.NotReady, false
	if r.ClockLags() || r.Now.After(readyBy(s.Pod, *s.Container)) {
		return &rest
	}
	if rest.StillStarting = r.noWait[s.Ref]; rest.StillStarting {
		return &rest
	}
	return nil
}
