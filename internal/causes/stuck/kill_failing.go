package stuck

import (
	"fmt"
	"slices"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var killFailing = &rule.Cause{
	ID: "kill-failing",
	Doc: rule.Doc{
		Title: "Past its deadline, a container still runs",
		Meaning: `This names a stage, not a cause. The kubelet has sent SIGKILL, or tried to, and the
			container has not ended. A process blocked in the kernel, a frozen cgroup or a hung runtime
			does that. The application's handling of SIGTERM does not.`,
		Confirm: `The deadline has passed, the node is alive, and a container is still shown as running. The
			kubelet's FailedKillPod Event can take four minutes to appear.`,
		Fix:      `Find what holds the container, with --deep=node or --node-exec. Forcing hides the pod and leaves it running.`,
		Statuses: []string{"Terminating"},
	},
	On: rule.Terminating,
	Check: func(p *rule.Pass) {
		if p.Stage != report.Kill || !kube.DeletionOverdue(p) || staleStatus(p) || len(notEnded(p)) == 0 {
			return
		}
		node := kube.NodeOf(p, p.Pod)
		// No kubelet is there to try.
		if node.Lost() {
			return
		}
		running := phrase.List(containerNames(notEnded(p)))
		f := rule.Finding{Confidence: report.Likely, Summary: fmt.Sprintf("the kubelet on %s cannot kill container %s", node.Name, running)}
		// The status shows them all as running until the kubelet's attempt has ended.
		if left := notEnded(p); len(left) > 1 && slices.ContainsFunc(left, func(c podstate.Container) bool { return runsOnNode(p, c) != evidence.Present }) {
			f.Summary = fmt.Sprintf("the kubelet on %s cannot kill at least one of containers %s", node.Name, running)
		}
		if e := kube.LastEvent(p, p.Pod, kube.EventWith("FailedKillPod", "")); e != nil {
			f.AddEvidence(kube.QuoteEvent(p, e))
		} else if !slices.ContainsFunc(notEnded(p), func(c podstate.Container) bool { return runsOnNode(p, c) == evidence.Present }) {
			// The status looks the same when the containers have ended, and the step after that hangs.
			f.Confidence = report.Possible
		}
		if podInRuntime(p).Present() {
			f.AddEvidence(quoteKubelet(p, "its runtime still runs %s", running))
		}
		f.AddEvidence(kube.DescribeNode(p, node), p.Evidencef("status", "%s is still shown as running", running))
		suggestCapture(p, &f, "Find what holds it")
		suggestDryRun(p, &f)
		p.Report(f)
	},
}
