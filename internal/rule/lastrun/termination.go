// Package lastrun says how a container's last run ended, and what its log, its termination message or the runtime said.
package lastrun

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// TerminatedBy is what ended a container's last run. An exit code never decides it.
type TerminatedBy uint8

// What can end a run.
const (
	// Itself is the default: nothing shows that anything else did.
	Itself TerminatedBy = iota
	// RuntimeError means that the process never started.
	RuntimeError
	OOMKiller
	FailedHook
	FailedProbe
	// External is any other stop that the container had no part in.
	External
)

// Termination is how the subject's last run ended.
type Termination struct {
	By  TerminatedBy
	Run *corev1.ContainerStateTerminated
	// Event is the Event that shows it, if one does.
	Event *corev1.Event
	Probe *ProbeKill
}

// TerminationOf says how the last run of the subject's container ended.
var TerminationOf = rule.Once(findTermination)

func findTermination(p *rule.Pass) Termination {
	switch p.Symptom {
	case rule.CannotStart:
		return Termination{By: RuntimeError}
	case rule.Crashing:
	default:
		return Termination{}
	}
	e := Termination{Run: p.Container.LastRun()}
	waiting, _ := p.Container.Waiting()
	switch {
	// A hook also fails when its container has just died of something else.
	case waiting == "PostStartHookError" && (e.Run == nil || e.Run.Reason != "OOMKilled" && !exitedOnOwnError(p, e.Run)):
		e.By = FailedHook
	case e.Run == nil:
		if waiting == "RunContainerError" {
			e.By = RuntimeError
		}
	case neverStarted(e.Run):
		e.By = RuntimeError
	case e.Run.Reason == "OOMKilled":
		e.By = OOMKiller
	case e.Run.Reason == "ContainerStatusUnknown", e.Run.Reason == "Unknown", e.Run.Reason == "RestartingAllContainers":
		e.By = External
	default:
		findKiller(p, &e)
	}
	return e
}

// IsLatest reports whether the status shows that there is no newer run. A file can be truncated between lastState and state.
func IsLatest(p *rule.Pass) bool { return p.Container.Status.State != corev1.ContainerState{} }

// findKiller checks whether the kubelet killed the container, which the status does not record.
func findKiller(p *rule.Pass, e *Termination) {
	// The log is asked for in the same round as the Events.
	loggedFatal := OutputOf(p).Fatal()
	if hooks := p.Container.Lifecycle; hooks != nil && hooks.PostStart != nil || kube.Partial(p.Pod) {
		failure := kube.ContainerEvent(p, p.Container.Name, "FailedPostStartHook", "")
		if failure != nil && (podstate.Signalled(e.Run) || !exitedOnOwnError(p, e.Run) && kube.DuringRun(failure, e.Run)) {
			e.By, e.Event = FailedHook, failure
			return
		}
	}
	probe, recreated := findProbeKill(p, e.Run, loggedFatal), sandboxRecreated(p, e.Run)
	switch {
	// A run's length can fit a probe by chance, so an Event counts for more.
	case recreated != nil && !loggedFatal && (probe == nil || probe.confidence == report.Possible):
		e.By, e.Event = External, recreated
	case probe != nil:
		e.By, e.Probe = FailedProbe, probe
	}
}

// exitedOnOwnError reports whether a run ended on an error of its own. One that exits 0 after an error of no known kind did not.
func exitedOnOwnError(p *rule.Pass, run *corev1.ContainerStateTerminated) bool {
	o := OutputOf(p)
	return o.Fatal() && !podstate.Signalled(run) && (run.ExitCode != 0 || o.Clue.Kind != logread.Failure)
}

// sandboxRecreated returns the Event which shows that the pod's sandbox keeps dying.
func sandboxRecreated(p *rule.Pass, run *corev1.ContainerStateTerminated) *corev1.Event {
	// A reboot also recreates the sandbox. Only an Event that repeats often can have been rate-limited.
	const often = 5
	e := kube.LastEvent(p, p.Pod, kube.EventWith("SandboxChanged", ""))
	if e == nil || e.Count < 2 || p.Now.Sub(kube.EventTime(e)) >= kube.StaleEventAge || e.Count < often && !kube.DuringRun(e, run) {
		return nil
	}
	return e
}

var signalNames = map[int32]string{4: "SIGILL", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 9: "SIGKILL", 11: "SIGSEGV", 13: "SIGPIPE", 15: "SIGTERM"}

// DescribeExit writes an exit code, with the signal that it stands for.
func DescribeExit(run *corev1.ContainerStateTerminated) string {
	text := fmt.Sprintf("exit %d", run.ExitCode)
	if name := signalNames[run.ExitCode-128]; name != "" {
		text += " (" + name + ")"
	}
	return text
}

// DescribeRun is the evidence on how the last run ended.
func DescribeRun(p *rule.Pass, run *corev1.ContainerStateTerminated) report.Evidence {
	text := DescribeExit(run)
	if lasted, ok := podstate.Lifetime(run); ok {
		text += " after " + phrase.Duration(lasted)
	}
	return p.Evidencef("status", "%s, reason %s", text, run.Reason)
}
