package lastrun

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
)

// logOfFailedRun reads the log of the run that failed. While a container is terminated
// that is its current log, and otherwise its previous one. It may have restarted
// since its status was read, so the log's own times are checked.
func logOfFailedRun(p *rule.Pass) evidence.Fact[evidence.Log] {
	if kube.NodeOf(p, p.Pod).Lost() {
		return evidence.Fact[evidence.Log]{Why: "the pod's node is unreachable"}
	}
	c := p.Container
	run := c.LastRun()
	if p.Symptom == rule.NotReady || run == nil {
		return p.Log(p.Pod, c.Name, false)
	}
	previous := c.Status.State.Terminated == nil
	first := p.Log(p.Pod, c.Name, previous)
	if first.Unknown() || first.Present() && (len(kube.LogLines(first)) == 0 && previous || !startsAfter(kube.LogLines(first), run)) {
		return first
	}
	if c.Status.RestartCount == 0 && podstate.Terminal(p.Pod) {
		return first
	}
	second := p.Log(p.Pod, c.Name, !previous)
	if second.Present() && !startsAfter(kube.LogLines(second), run) || second.Pending() {
		return second
	}
	// A run's log is pruned only when the next run has ended too, whatever the status still says.
	if first.Absent() && second.Present() && len(kube.LogLines(second)) > 0 {
		return second
	}
	return first
}

// startsAfter reports whether a log cannot be shown to belong to a run or an earlier one.
func startsAfter(lines []evidence.LogLine, run *corev1.ContainerStateTerminated) bool {
	return len(lines) == 0 || !run.FinishedAt.IsZero() && lines[0].At.After(run.FinishedAt.Add(2*time.Second))
}
