package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var sigtermIgnored = &Cause{
	ID: "sigterm-ignored",
	Doc: Doc{
		Title: "A container has not reacted to the stop signal",
		Meaning: `The kernel drops a signal sent to a container's PID 1 unless that process has a handler
			for it, and a shell does not pass signals on to its children. The container then runs until
			it is killed at the deadline. A long drain may be deliberate, so this is a warning. It cannot
			explain a pod that is past its deadline.`,
		Confirm: `The signal was sent over a minute ago, the container still runs, and its log does not say that it is
			stopping. A node capture confirms that the process has no handler for the pod's stopSignal or, where
			the pod declares none, for any signal that its image might set as STOPSIGNAL. Of several containers, only
			the kubelet or a capture can tell which still runs.`,
		Fix: `Handle SIGTERM in PID 1. In a shell entry point, start the program with exec.`,
	},
	On:       deleting,
	Explains: []report.Cause{"within-grace"},
	Check: func(p *Pass) {
		if !p.slowToStop() {
			return
		}
		for _, c := range p.stillRunning() {
			state, signalled := p.preStopState(c)
			if state != hookOver || p.now.Sub(signalled) <= longDrain {
				continue
			}
			if p.saysItStops(c) || p.runsOnNode(c) == evidence.Absent {
				continue
			}
			p.Report(p.blameSignal(c))
			return
		}
	},
}

func (p *Pass) blameSignal(c podstate.Container) Finding {
	signal, _ := stopSignalOf(c)
	f := Finding{Confidence: report.Possible, Severity: report.Warning, Summary: fmt.Sprintf("container %s has not reacted to %s", c.Name, signal)}
	switch script, plain := plainScript(c); {
	case plain:
		// Many shells replace themselves with a lone command. An unread log may say that it is
		// stopping, and a sidecar may only just have had its turn.
		if strings.ContainsAny(strings.TrimSpace(script), ";&|\n") && p.Log(p.pod, c.Name, false).Present() && c.Role != report.Sidecar {
			f.Confidence = report.Likely
		}
		f.prove(p.here("spec", "PID 1 is started by a shell: %s", script))
		f.advise(step("Start the program with exec, and handle %s in it.", signal))
	case len(c.Command) > 0:
		f.prove(p.here("spec", "PID 1 is %s", commandText(slices.Concat(c.Command, c.Args))))
		f.advise(step("Handle %s in PID 1, or run it under an init such as tini.", signal))
	default:
		f.prove(p.here("spec", "PID 1 is the entry point of image %s", c.Image))
		f.advise(step("Handle %s in PID 1, or run it under an init such as tini.", signal))
	}
	if in, ok := p.lookInside(c); ok {
		var proof report.Evidence
		f.Confidence, proof = in.deaf(c)
		f.Evidence = slices.Insert(f.Evidence, 0, proof)
	} else if p.scope.DeepNode {
		// The capture that was asked for might have shown a handler.
		f.Confidence = report.Possible
	}
	if p.stillStarting() && p.containerEvent(c.Name, "Killing", "Stopping container") == nil {
		f.Confidence = report.Possible
		f.prove(p.here("status", "another container is still starting, and the kubelet sends no signal during an image pull or a postStart hook"))
	}
	p.doubtWhich(&f, c)
	f.prove(p.describeWait(c.Name))
	return f
}

func (p *Pass) stillStarting() bool {
	return slices.ContainsFunc(podstate.Containers(p.pod), func(c podstate.Container) bool {
		reason, _ := c.Waiting()
		return reason == "ContainerCreating" || reason == "PodInitializing"
	})
}
