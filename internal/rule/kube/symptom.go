package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

// mayHaveRecovered reports whether a container's restarts look recent only
// because the clock stopped at the last of them.
func mayHaveRecovered(p *rule.Pass, pod *corev1.Pod, c podstate.Container) bool {
	if !p.ClockLags() || !c.Status.Ready || c.Status.State.Running == nil {
		return false
	}
	if AfterReboot(c) {
		return true
	}
	run := c.LastRun()
	if lasted, _ := podstate.Lifetime(run); lasted <= StaleEventAge || run.Reason == "OOMKilled" {
		return false
	}
	// Events expire within hours, so one about that run shows that it was not long ago.
	return LastEvent(p, pod, func(e *corev1.Event) bool {
		return AboutContainer(e, pod, c.Name) && (e.Reason == "Killing" || e.Reason == "BackOff") && DuringRun(e, run)
	}) == nil
}

// AfterReboot reports whether a Ready container's last run was lost with its node's runtime, or is long forgotten.
func AfterReboot(c podstate.Container) bool {
	return c.Status.Ready && (c.LastRun() == nil || c.LastRun().Reason == "Unknown")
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

// restartedWithOthers reports whether a container was only restarted with the rest, for another one's exit.
func restartedWithOthers(pod *corev1.Pod, c podstate.Container) bool {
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

// NormalWaitingReasons are the waiting reasons that do not mean that a container cannot be created.
var NormalWaitingReasons = []string{"", "ContainerCreating", "PodInitializing", "CrashLoopBackOff", podstate.RestartingAll}

// SymptomOf says what is wrong with a container, or is zero. It gives a container no time to get ready.
func SymptomOf(p *rule.Pass, pod *corev1.Pod, c podstate.Container) rule.Symptom {
	reason, _ := c.Waiting()
	done := c.Status.State.Terminated
	switch {
	case podstate.Terminal(pod):
		// A sidecar is stopped by a signal when the pod's work is over.
		if done != nil && RunFailed(done) && c.Role != report.Sidecar {
			return rule.Crashing
		}
	case reason == "RunContainerError", reason == "PostStartHookError":
		return rule.Crashing
	case !slices.Contains(NormalWaitingReasons, reason):
		return rule.CannotStart
	case c.Looping(p.Now) && !mayHaveRecovered(p, pod, c):
		if !restartedWithOthers(pod, c) {
			return rule.Crashing
		}
	// A file does not show what happened after a first crash.
	case done != nil && RunFailed(done) && (c.StaysDown() || p.ClockLags()):
		return rule.Crashing
	// The kubelet would have restarted it by now.
	case done != nil && !c.Finished() && (RunFailed(done) || !Partial(pod)) && p.Now.Sub(done.FinishedAt.Time) > PendingTime:
		return rule.Crashing
	case c.Status.State.Running != nil && !c.Status.Ready:
		return rule.NotReady
	}
	return 0
}

// RunFailed reports whether a run ended with an error.
func RunFailed(run *corev1.ContainerStateTerminated) bool {
	return run.ExitCode != 0 || run.Reason == "OOMKilled" || run.Reason == "Error"
}
