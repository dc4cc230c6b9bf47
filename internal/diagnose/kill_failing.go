package diagnose

import (
	"fmt"
	"slices"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var killFailing = &Cause{
	ID: "kill-failing",
	Doc: Doc{
		Title: "Past its deadline, a container still runs",
		Meaning: `This names a stage, not a cause. The kubelet has sent SIGKILL, or tried to, and the
			container has not ended. A process blocked in the kernel, a frozen cgroup or a hung runtime
			does that. The application's handling of SIGTERM does not.`,
		Confirm: `The deadline has passed, the node is alive, and a container is still shown as running. The
			kubelet's FailedKillPod Event can take four minutes to appear.`,
		Fix: `Find what holds the container, with --deep=node or --node-exec. Forcing hides the pod and leaves it running.`,
	},
	On: deleting,
	Check: func(p *Pass) {
		if p.stage != report.Kill || !p.overdue() || p.staleStatus() || len(p.notEnded()) == 0 {
			return
		}
		node := p.nodeOf(p.pod)
		// No kubelet is there to try.
		if node.lost() {
			return
		}
		running := phrase.List(containerNames(p.notEnded()))
		f := Finding{Confidence: report.Likely, Summary: fmt.Sprintf("the kubelet on %s cannot kill container %s", node.name, running)}
		// The status shows them all as running until the kubelet's attempt has ended.
		if left := p.notEnded(); len(left) > 1 && slices.ContainsFunc(left, func(c podstate.Container) bool { return p.runsOnNode(c) != evidence.Present }) {
			f.Summary = fmt.Sprintf("the kubelet on %s cannot kill at least one of containers %s", node.name, running)
		}
		if e := p.lastEvent(p.pod, saying("FailedKillPod", "")); e != nil {
			f.prove(p.quoteEvent(e))
		} else if !slices.ContainsFunc(p.notEnded(), func(c podstate.Container) bool { return p.runsOnNode(c) == evidence.Present }) {
			// The status looks the same when the containers have ended, and the step after that hangs.
			f.Confidence = report.Possible
		}
		if p.atRuntime().Present() {
			f.prove(p.quoteKubelet("its runtime still runs %s", running))
		}
		f.prove(p.describeNode(node), p.here("status", "%s is still shown as running", running))
		p.suggestCapture(&f, "Find what holds it")
		p.suggestDryRun(&f)
		p.Report(f)
	},
}
