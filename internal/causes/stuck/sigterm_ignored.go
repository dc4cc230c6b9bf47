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
		Title: "A container has not reacted to the stop signal",
		Meaning: `The kernel drops a signal sent to a container's PID 1 unless that process has a handler
			for it, and a shell does not pass signals on to its children. The container then runs until
			it is killed at the deadline. A long drain may be deliberate, so this is a warning. It cannot
			explain a pod that is past its deadline.`,
		Confirm: `The signal was sent over a minute ago, the container still runs, and its log does not say that it is
			stopping. A node capture confirms that the process has no handler for the pod's stopSignal or, where
			the pod declares none, for any signal that its image might set as STOPSIGNAL. Of several containers, only
			the kubelet or a capture can tell which still runs.`,
		Fix:      `Handle SIGTERM in PID 1. In a shell entry point, start the program with exec.`,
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
	switch script, plain := plainScript(c); {
	case plain:
		// Many shells replace themselves with a lone command. An unread log may say that it is
		// stopping, and a sidecar may only just have had its turn.
		if strings.ContainsAny(strings.TrimSpace(script), ";&|\n") && p.Log(p.Pod, c.Name, false).Present() && c.Role != report.Sidecar {
			f.Confidence = report.Likely
		}
		f.AddEvidence(p.Evidencef("spec", "PID 1 is started by a shell: %s", script))
		f.AddFix(fix.Text("Start the program with exec, and handle %s in it.", signal))
	case len(c.Command) > 0:
		f.AddEvidence(p.Evidencef("spec", "PID 1 is %s", spec.CommandText(slices.Concat(c.Command, c.Args))))
		f.AddFix(fix.Text("Handle %s in PID 1, or run it under an init such as tini.", signal))
	default:
		f.AddEvidence(p.Evidencef("spec", "PID 1 is the entry point of image %s", c.Image))
		f.AddFix(fix.Text("Handle %s in PID 1, or run it under an init such as tini.", signal))
	}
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
