package diagnose

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// rightLog reads the log of the run that failed. While a container is terminated
// that is its current log, and otherwise its previous one. It may have restarted
// since its status was read, so the log's own times are checked.
func (p *Pass) rightLog() evidence.Fact[evidence.Log] {
	if p.nodeOf(p.pod).lost() {
		return evidence.Fact[evidence.Log]{Why: "its node is unreachable"}
	}
	c := p.container
	run := c.LastRun()
	if p.symptom == unready || run == nil {
		return p.Log(p.pod, c.Name, false)
	}
	previous := c.Status.State.Terminated == nil
	first := p.Log(p.pod, c.Name, previous)
	if first.Unknown() || first.Present() && (len(linesOf(first)) == 0 && previous || !startsAfter(linesOf(first), run)) {
		return first
	}
	if c.Status.RestartCount == 0 && podstate.Terminal(p.pod) {
		return first
	}
	second := p.Log(p.pod, c.Name, !previous)
	if second.Present() && !startsAfter(linesOf(second), run) || second.Pending() {
		return second
	}
	// A run's log is pruned only when the next run has ended too, whatever the status still says.
	if first.Absent() && second.Present() && len(linesOf(second)) > 0 {
		return second
	}
	return first
}

// startsAfter reports whether a log cannot be shown to belong to a run or an earlier one.
func startsAfter(lines []evidence.LogLine, run *corev1.ContainerStateTerminated) bool {
	return len(lines) == 0 || !run.FinishedAt.IsZero() && lines[0].At.After(run.FinishedAt.Add(2*time.Second))
}

// readLog is the step that shows the failed run's whole log.
func (p *Pass) readLog(text string) report.Step {
	args := []string{"logs", p.pod.Name}
	if p.container.Name != "" {
		args = append(args, "-c", p.container.Name)
	}
	if p.symptom == crashing && p.container.Status.State.Terminated == nil {
		args = append(args, "--previous")
	}
	return p.kubectl(text, p.pod.Namespace, args...)
}

// linesOf is empty for a log that was not read, so silence proves nothing unless the log is Present.
func linesOf(log evidence.Fact[evidence.Log]) []evidence.LogLine { return log.Or(evidence.Log{}).Lines }

func textOf(log evidence.Fact[evidence.Log]) []string {
	lines := make([]string, len(linesOf(log)))
	for i, line := range linesOf(log) {
		lines[i] = line.Text
	}
	return lines
}
