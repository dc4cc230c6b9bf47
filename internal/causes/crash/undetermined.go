package crash

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/report"
)

// runningFor starts a sentence about the subject's running container.
func runningFor(p *rule.Pass) string {
	if span := phrase.Lasting("for", p.Container.Status.State.Running.StartedAt.Time, p.Now); span != "" {
		return "it has run" + span
	}
	return "it is running"
}

// DescribeCrash says what is known of a crash that no rule explains.
func DescribeCrash(p *rule.Pass, f *rule.Finding) {
	e, o := lastrun.TerminationOf(p), lastrun.OutputOf(p)
	if message := lastrun.RuntimeMessage(p); message != "" {
		f.Summary = "the runtime cannot start it"
		f.AddEvidence(p.Evidencef("runtime", "%s", message))
		return
	}
	f.Summary = "it keeps restarting, and the evidence does not say why"
	if p.Container.Status.RestartCount < 2 || p.Container.StaysDown() {
		f.Summary = "it has failed, and the evidence does not say why"
	}
	if e.Run == nil || kube.FromTableRow(p.Pod) {
		f.AddFix(fix.ContainerLog(p, "Read its log:"))
		return
	}
	f.Summary = "ends with " + lastrun.DescribeExit(e.Run) + ", and the evidence does not say why"
	if e.Event != nil {
		f.AddEvidence(kube.QuoteEvent(p, e.Event))
	}
	if e.Run.Reason == podstate.RestartingAll {
		f.Summary = "a container's exit keeps restarting the whole pod, by its rule RestartAllContainers"
		f.AddEvidence(p.Evidencef("status", "the exit code 137 is made up: the kubelet removes the containers, and their logs with them"))
		f.AddFix(fix.Kubectl(p, "Follow its log until it ends:", p.Pod.Namespace, "logs", "-f", p.Pod.Name, "-c", p.Container.Name))
		return
	}
	if e.By == lastrun.External {
		f.Summary = "it is stopped from outside, as by a restart of its node or sandbox"
		f.AddEvidence(lastrun.DescribeRun(p, e.Run))
		f.AddFix(fix.KubeletLog(p, "See what the kubelet says."))
		return
	}
	switch {
	case !o.Log.Present():
		f.AddEvidence(p.Evidencef("log", "not seen (%s)", cmp.Or(o.Log.Why, "the kubelet no longer has it")))
	case len(o.Lines) == 0:
		f.AddEvidence(p.Evidencef("log", "the run wrote nothing"))
	default:
		f.AddEvidence(p.Evidencef("log", "no error; its last line: %s", o.Lines[len(o.Lines)-1]))
	}
	ruledOut := []string{"no OOM kill is recorded"}
	if p.Container.LivenessProbe == nil && p.Container.StartupProbe == nil {
		ruledOut = append(ruledOut, "no probe can kill it")
	} else if kube.PodEvents(p, p.Pod).Present() {
		ruledOut = append(ruledOut, "no probe is seen to kill it")
	}
	f.AddEvidence(p.Evidencef("status", "%s", strings.Join(ruledOut, ", and ")))
	switch {
	case e.Run.ExitCode == podstate.ExitKilled:
		f.AddFix(fix.OnNode("A runtime can miss an OOM kill; ask the kernel.", p.Pod.Spec.NodeName, "dmesg -T | grep -i -E 'oom|killed process'"))
	case !o.Log.Present():
		f.AddFix(fix.ContainerLog(p, "Read its log:"))
	default:
		f.AddFix(fix.Kubectl(p, "Run its command by hand in a copy of the pod:", p.Pod.Namespace, "debug", p.Pod.Name, "-it", "--copy-to="+p.Pod.Name+"-debug", "-c", p.Container.Name, "--", "sh"))
	}
}

// DescribeNotReady says what is known of a container that is not ready, when no rule explains it.
func DescribeNotReady(p *rule.Pass, f *rule.Finding) {
	f.Severity = report.Warning
	f.Summary = runningFor(p) + " and is not ready"
	if p.Container.Role == report.InitContainer {
		f.Summary = runningFor(p) + " and has not finished"
	}
	if e := kube.ContainerEvent(p, p.Container.Name, "Unhealthy", ""); e != nil {
		f.AddEvidence(kube.QuoteEvent(p, e))
	}
	lastrun.AddLastLine(p, f)
	f.AddFix(fix.ContainerLog(p, "See what it waits for:"))
}

// DescribePending says what is known of a pod that does not start, when no rule explains it.
func DescribePending(p *rule.Pass, f *rule.Finding) {
	waited := phrase.Lasting("in", kube.LastProgress(p.Pod), p.Now)
	f.Summary = "it has not started" + waited
	if e := kube.LastEvent(p, p.Pod, rule.With(p, kube.RecentWarning)); e != nil {
		f.AddEvidence(kube.QuoteEvent(p, e))
		return
	}
	f.Severity = report.Warning
	if e := kube.LastEvent(p, p.Pod, func(*corev1.Event) bool { return true }); e != nil {
		f.AddEvidence(p.Evidencef("event", "its last Event: %s", kube.EventMessage(e)))
	} else if p.Pod.Spec.NodeName == "" && kube.PodEvents(p, p.Pod).Present() {
		f.AddEvidence(p.Evidencef("status", "scheduler %s has said nothing of it", p.Pod.Spec.SchedulerName))
	}
}
