package diagnose

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// ender is what ended a container's last run. An exit code never decides it.
type ender uint8

const (
	// itself is the default: nothing shows that anything else did.
	itself ender = iota
	// runtimeError means that the process never started.
	runtimeError
	oomKiller
	failedHook
	failedProbe
	// outside is any other stop that the container had no part in.
	outside
)

// ending is how the subject's last run ended.
type ending struct {
	by  ender
	run *corev1.ContainerStateTerminated
	// event is the Event that shows it, if one does.
	event *corev1.Event
	probe *probeKill
}

func endedRuns(c *podstate.Container) []*corev1.ContainerStateTerminated {
	var runs []*corev1.ContainerStateTerminated
	for _, run := range []*corev1.ContainerStateTerminated{c.Status.LastTerminationState.Terminated, c.Status.State.Terminated} {
		if run != nil {
			runs = append(runs, run)
		}
	}
	return runs
}

func (p *Pass) ending() *ending {
	if p.ended == nil {
		p.ended = p.findEnding()
	}
	return p.ended
}

func (p *Pass) findEnding() *ending {
	switch p.symptom {
	case unstartable:
		return &ending{by: runtimeError}
	case crashing:
	default:
		return &ending{}
	}
	e := &ending{run: p.container.LastRun()}
	waiting, _ := p.container.Waiting()
	switch {
	// A hook also fails when its container has just died of something else.
	case waiting == "PostStartHookError" && (e.run == nil || e.run.Reason != "OOMKilled" && !p.diedOfItself(e.run)):
		e.by = failedHook
	case e.run == nil:
		if waiting == "RunContainerError" {
			e.by = runtimeError
		}
	case neverStarted(e.run):
		e.by = runtimeError
	case e.run.Reason == "OOMKilled":
		e.by = oomKiller
	case e.run.Reason == "ContainerStatusUnknown", e.run.Reason == "Unknown", e.run.Reason == "RestartingAllContainers":
		e.by = outside
	default:
		p.findKiller(e)
	}
	return e
}

// endingIsLatest reports whether the status is seen to hold no newer run. A file can be cut between lastState and state.
func (p *Pass) endingIsLatest() bool { return p.container.Status.State != corev1.ContainerState{} }

// findKiller looks for the kubelet's hand in a run's end, which leaves no mark in the status.
func (p *Pass) findKiller(e *ending) {
	// The log is asked for in the same round as the Events.
	ownFault := p.read().fatal()
	if hooks := p.container.Lifecycle; hooks != nil && hooks.PostStart != nil || partial(p.pod) {
		failure := p.containerEvent(p.container.Name, "FailedPostStartHook", "")
		if failure != nil && (podstate.Signalled(e.run) || !p.diedOfItself(e.run) && during(failure, e.run)) {
			e.by, e.event = failedHook, failure
			return
		}
	}
	probe, remade := p.findProbeKill(e.run, ownFault), p.sandboxRemade(e.run)
	switch {
	// A run's length can fit a probe by chance, so an Event counts for more.
	case remade != nil && !ownFault && (probe == nil || probe.confidence == report.Possible):
		e.by, e.event = outside, remade
	case probe != nil:
		e.by, e.probe = failedProbe, probe
	}
}

// diedOfItself reports whether a run ended on an error of its own. One that exits 0 after an error of no known kind did not.
func (p *Pass) diedOfItself(run *corev1.ContainerStateTerminated) bool {
	o := p.read()
	return o.fatal() && !podstate.Signalled(run) && (run.ExitCode != 0 || o.clue.Kind != logread.Failure)
}

// sandboxRemade returns the Event which shows that the pod's sandbox keeps dying.
func (p *Pass) sandboxRemade(run *corev1.ContainerStateTerminated) *corev1.Event {
	// A reboot or two remakes it as well. Only an Event that repeats often can have been rate-limited.
	const often = 5
	e := p.lastEvent(p.pod, saying("SandboxChanged", ""))
	if e == nil || e.Count < 2 || p.now.Sub(eventTime(e)) >= staleEvent || e.Count < often && !during(e, run) {
		return nil
	}
	return e
}

// during reports whether an Event last happened in a run, or later. Both clocks count whole seconds.
func during(e *corev1.Event, run *corev1.ContainerStateTerminated) bool {
	return !eventTime(e).Before(run.StartedAt.Add(-time.Second))
}

var signalNames = map[int32]string{4: "SIGILL", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 9: "SIGKILL", 11: "SIGSEGV", 13: "SIGPIPE", 15: "SIGTERM"}

func describeExit(run *corev1.ContainerStateTerminated) string {
	text := fmt.Sprintf("exit %d", run.ExitCode)
	if name := signalNames[run.ExitCode-128]; name != "" {
		text += " (" + name + ")"
	}
	return text
}

// describeRun is the evidence on how the last run ended.
func (p *Pass) describeRun(run *corev1.ContainerStateTerminated) report.Evidence {
	text := describeExit(run)
	if lasted, ok := podstate.Lifetime(run); ok {
		text += " after " + phrase.Duration(lasted)
	}
	return p.here("status", "%s, reason %s", text, run.Reason)
}
