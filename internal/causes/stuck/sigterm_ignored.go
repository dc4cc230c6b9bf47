package stuck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/report"
)

var sigtermIgnored = &rule.Cause{
	ID: "sigterm-ignored",
	Doc: rule.Doc{
		Title: "A container ignores SIGTERM, so the pod is slow to terminate",
		Meaning: `The pod stays in Terminating until its grace period ends, and the container is then killed. The kernel drops a signal to a container's PID 1
			unless that process has a handler for it, and a shell does not pass signals on to its children. A long shutdown may be deliberate, so this is only a
			warning. It cannot explain a pod that stays after its grace period.`,
		Confirm: `The stop signal was sent more than a minute ago, the container still runs, and its log does not say that it is stopping. A node capture
			confirms that the process has no handler for the pod's stopSignal. If the pod sets none, podcause checks each signal that an image might set as
			STOPSIGNAL. In a pod with several containers, only the kubelet or a capture can show which one still runs.`,
		Fix:      `Handle SIGTERM in PID 1. If the entrypoint is a shell script, start the program with exec.`,
		Statuses: []string{"Terminating"},
	},
	On:        rule.Terminating,
	Explains:  []report.Cause{"within-grace"},
	ConfirmIf: captureIsConclusive,
	Check: func(p *rule.Pass) {
		if !slowToStop(p) {
			return
		}
		for _, c := range stillRunning(p) {
			state, signalled := preStopState(p, c)
			if state != hookDone || p.Now.Sub(signalled) <= kube.SlowShutdown {
				continue
			}
			if loggedShutdown(p, c) || runsOnNode(p, c) == evidence.Absent {
				continue
			}
			p.Report(blameSignal(p, c))
			return
		}
	},
}

func blameSignal(p *rule.Pass, c podstate.Container) rule.Finding {
	signal, _ := stopSignalOf(c)
	f := rule.Finding{Confidence: report.Possible, Severity: report.Warning, Summary: fmt.Sprintf("container %s has not reacted to %s", c.Name, signal)}
	step := fix.Text("Handle %s in PID 1, or run the program under an init such as tini.", signal)
	switch script, plain := plainScript(c); {
	case plain:
		// Many shells replace themselves with a lone command. An unread log may say that it is
		// stopping, and a sidecar may have been signalled only a moment ago.
		if strings.ContainsAny(strings.TrimSpace(script), ";&|\n") && p.Log(p.Pod, c.Name, false).Present() && c.Role != report.Sidecar {
			f.Confidence = report.Likely
		}
		f.AddEvidence(p.Evidencef("spec", "PID 1 is started by a shell: %s", script))
		step = fix.Text("Start the program with exec, and make it handle %s.", signal)
	case len(c.Command) > 0:
		f.AddEvidence(p.Evidencef("spec", "PID 1 is %s", spec.CommandText(slices.Concat(c.Command, c.Args))))
	default:
		f.AddEvidence(p.Evidencef("spec", "PID 1 is the entrypoint of image %s", c.Image))
	}
	f.AddFix(step)
	if in, ok := processesOfContainer(p, c); ok {
		var proof report.Evidence
		f.Confidence, proof = in.ignoresSignal(c)
		f.Evidence = slices.Insert(f.Evidence, 0, proof)
	} else if p.Scope.DeepNode {
		// The capture that was asked for might have shown a handler.
		f.Confidence = report.Possible
	}
	if stillStarting(p) && kube.ContainerEvent(p, c.Name, "Killing", "Stopping container") == nil {
		f.Confidence = report.Possible
		f.AddEvidence(p.Evidencef("status", "another container is still starting, and the kubelet sends no signal during an image pull or a postStart hook"))
	}
	lowerIfAmbiguous(p, &f, c)
	f.AddEvidence(describeWait(p, c.Name))
	return f
}

func stillStarting(p *rule.Pass) bool {
	return slices.ContainsFunc(podstate.Containers(p.Pod), func(c podstate.Container) bool {
		reason, _ := c.Waiting()
		return reason == "ContainerCreating" || reason == "PodInitializing"
	})
}
