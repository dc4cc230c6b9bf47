package diagnose

import (
	"fmt"
	"slices"

	"github.com/podcause/podcause/internal/report"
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
			stopping. A node capture confirms that the process has no handler for it.`,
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
			if p.saysItStops(c) {
				continue
			}
			f := Finding{Confidence: report.Likely, Severity: report.Warning, Summary: fmt.Sprintf("container %s has not reacted to SIGTERM", c.Name)}
			command := slices.Concat(c.Command, c.Args)
			script, isShell := scriptOf(command)
			switch {
			case isShell:
				f.prove(p.here("spec", "PID 1 is started by a shell: %s", script))
				f.advise(step("Start the program with exec, and handle SIGTERM in it."))
			case len(c.Command) > 0:
				f.prove(p.here("spec", "PID 1 is %s", commandText(command)))
				f.advise(step("Handle SIGTERM in PID 1, or run it under an init such as tini."))
			default:
				f.Confidence = report.Possible
				f.prove(p.here("spec", "PID 1 is the entry point of image %s", c.Image))
				f.advise(step("Handle SIGTERM in PID 1, or run it under an init such as tini."))
			}
			if in, ok := p.lookInside(c); ok {
				if proof, deaf := in.deaf(); deaf {
					f.Confidence, f.Evidence = report.Confirmed, slices.Insert(f.Evidence, 0, proof)
				} else {
					f.Confidence = report.Possible
					f.prove(in.saw("%s can receive SIGTERM, so it may be draining", nameProcess(in.main)))
				}
			}
			f.prove(p.describeWait(c.Name))
			p.Report(f)
			return
		}
	},
}
