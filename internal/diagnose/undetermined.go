package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var undetermined = &Cause{
	ID: "undetermined",
	Doc: Doc{
		Title:   "Something is wrong, and the evidence does not say what",
		Meaning: `The symptom is real, and no rule could name its cause from what was seen.`,
		Confirm: `The report quotes what Kubernetes itself says, what was ruled out, and what could not be seen.`,
		Fix:     `Run the command that the report gives: it shows the next piece of evidence.`,
	},
	On: anySymptom,
	Check: func(p *Pass) {
		if p.tentative || p.early || p.symptom&(cordoned|host) != 0 || p.explained() {
			return
		}
		f := Finding{Confidence: report.Possible}
		switch p.symptom {
		case deleting:
			p.unexplainedDeletion(&f)
		case crashing:
			p.unexplainedCrash(&f)
		case unstartable:
			reason, _ := p.container.Waiting()
			message := p.waitingMessage()
			f.Summary = "the kubelet cannot start it: " + reason
			f.prove(p.here("status", "%s", cmp.Or(message, reason)))
		case unready:
			p.unexplainedWait(&f)
		case stalled, stranded:
			p.unexplainedStall(&f)
		case gated:
			f.Severity, f.Summary = report.Warning, "it waits for a controller to open its readiness gate"
			if ready := podstate.Condition(p.pod, corev1.PodReady); ready != nil {
				f.prove(p.here("status", "%s", ready.Message))
			}
		case rejected:
			f.Summary = "the pod has failed: " + cmp.Or(p.pod.Status.Reason, "no container says why")
			f.prove(p.here("status", "%s", cmp.Or(p.pod.Status.Message, "its phase is "+string(p.pod.Status.Phase))))
		case lingering:
			f.Summary = "is being deleted, and nothing is seen to hold it"
			f.prove(p.here("status", "deleted %s; finalizers: %s", p.ago(p.object.GetDeletionTimestamp().Time), phrase.List(p.object.GetFinalizers())))
		case podless:
			f.Summary = "it has no pods, and wants some"
			if progress, _ := podstate.ProgressOf(p.object); progress.Stalled {
				f.Summary = "its rollout has missed its deadline, and no pod says why"
			}
			f.prove(p.here("status", "no refusal is recorded; its controller may be down"))
		}
		if len(f.Fix) == 0 {
			f.advise(p.kubectl("See all that Kubernetes says of it:", p.ref.Namespace, "describe", argument(p.ref)))
		}
		p.Report(f)
	},
}

func (p *Pass) unexplainedDeletion(f *Finding) {
	f.Summary = fmt.Sprintf("its deletion stands at the %s stage", p.stage)
	if tabled(p.pod) {
		f.Summary = "it is being deleted, and a table shows no more"
	}
	if e := p.lastEvent(p.pod, func(e *corev1.Event) bool {
		return p.recentWarning(e) && e.Reason != "BackOff" && e.Reason != "Unhealthy"
	}); e != nil {
		f.prove(p.quoteEvent(e))
	}
	if p.staleStatus() {
		f.Summary = "its containers have ended, and the kubelet has not reported that"
		f.prove(p.quoteKubelet("its runtime runs no container of the pod"))
	}
	if lines := p.kubeletLines(); len(lines) > 0 {
		f.prove(p.quoteKubelet("%s", lines[0]))
	}
	if p.pod.Status.Phase == corev1.PodPending {
		f.prove(p.here("status", "it was still starting; an image pull or postStart hook is not cancelled"))
	}
	if p.pod.Spec.NodeName != "" {
		f.prove(p.describeNode(p.nodeOf(p.pod)))
		p.suggestCapture(f, "See what the kubelet waits for")
	}
	p.suggestDryRun(f)
}

func (p *Pass) unexplainedCrash(f *Finding) {
	e, o := p.ending(), p.read()
	if message := p.runtimeMessage(); message != "" {
		f.Summary = "the runtime cannot start it"
		f.prove(p.here("runtime", "%s", message))
		return
	}
	f.Summary = "it keeps restarting, and the evidence does not say why"
	if p.container.Status.RestartCount < 2 || p.container.StaysDown() {
		f.Summary = "it has failed, and the evidence does not say why"
	}
	if e.run == nil || tabled(p.pod) {
		f.advise(p.readLog("Read its log:"))
		return
	}
	f.Summary = "ends with " + describeExit(e.run) + ", and the evidence does not say why"
	if e.event != nil {
		f.prove(p.quoteEvent(e.event))
	}
	if e.run.Reason == podstate.RestartingAll {
		f.Summary = "a container's exit keeps restarting the whole pod, by its rule RestartAllContainers"
		f.prove(p.here("status", "the exit code 137 is made up: the kubelet removes the containers, and their logs with them"))
		f.advise(p.kubectl("Follow its log until it ends:", p.pod.Namespace, "logs", "-f", p.pod.Name, "-c", p.container.Name))
		return
	}
	if e.by == outside {
		f.Summary = "it is stopped from outside, as by a restart of its node or sandbox"
		f.prove(p.describeRun(e.run))
		f.advise(p.kubeletLog("See what the kubelet says."))
		return
	}
	switch {
	case !o.log.Present():
		f.prove(p.here("log", "not seen (%s)", cmp.Or(o.log.Why, "the kubelet no longer has it")))
	case len(o.lines) == 0:
		f.prove(p.here("log", "the run wrote nothing"))
	default:
		f.prove(p.here("log", "no error; its last line: %s", o.lines[len(o.lines)-1]))
	}
	ruledOut := []string{"no OOM kill is recorded"}
	if p.container.LivenessProbe == nil && p.container.StartupProbe == nil {
		ruledOut = append(ruledOut, "no probe can kill it")
	} else if p.podEvents(p.pod).Present() {
		ruledOut = append(ruledOut, "no probe is seen to kill it")
	}
	f.prove(p.here("status", "%s", strings.Join(ruledOut, ", and ")))
	switch {
	case e.run.ExitCode == podstate.ExitKilled:
		f.advise(onNode("A runtime can miss an OOM kill; ask the kernel.", p.pod.Spec.NodeName, "dmesg -T | grep -i -E 'oom|killed process'"))
	case !o.log.Present():
		f.advise(p.readLog("Read its log:"))
	default:
		f.advise(p.kubectl("Run its command by hand in a copy of the pod:", p.pod.Namespace, "debug", p.pod.Name, "-it", "--copy-to="+p.pod.Name+"-debug", "-c", p.container.Name, "--", "sh"))
	}
}

func (p *Pass) unexplainedWait(f *Finding) {
	f.Severity = report.Warning
	f.Summary = p.runningFor() + " and is not ready"
	if p.container.Role == report.InitContainer {
		f.Summary = p.runningFor() + " and has not finished"
	}
	if e := p.containerEvent(p.container.Name, "Unhealthy", ""); e != nil {
		f.prove(p.quoteEvent(e))
	}
	if o := p.read(); len(o.lines) > 0 {
		f.prove(p.here("log", "its last line: %s", o.lines[len(o.lines)-1]))
	}
	f.advise(p.readLog("See what it waits for:"))
}

func (p *Pass) unexplainedStall(f *Finding) {
	waited := p.lasting("in", lastProgress(p.pod))
	f.Summary = "it has not started" + waited
	if e := p.lastEvent(p.pod, p.recentWarning); e != nil {
		f.prove(p.quoteEvent(e))
		return
	}
	f.Severity = report.Warning
	if e := p.lastEvent(p.pod, func(*corev1.Event) bool { return true }); e != nil {
		f.prove(p.here("event", "its last Event: %s", messageOf(e)))
	} else if p.pod.Spec.NodeName == "" && p.podEvents(p.pod).Present() {
		f.prove(p.here("status", "scheduler %s has said nothing of it", p.pod.Spec.SchedulerName))
	}
}
