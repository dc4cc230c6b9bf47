package stuck

import (
	"fmt"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var nodeGone = &rule.Cause{
	ID: "node-gone",
	Doc: rule.Doc{
		Title: "Its Node object is deleted, and the pod is still here",
		Meaning: `No kubelet will confirm that the pod has stopped. The pod garbage collector removes such
			pods about a minute after the Node goes, so one that stays longer has a finalizer, or
			the collector is down or its writes are refused. Deleting a Node does not stop the machine.`,
		Confirm: `The API server has no Node of the name in the pod's spec.`,
		Fix: `Make sure that the machine is off, and wait for the collector. If it does not act, deal with the
			finalizer, or check kube-controller-manager and admission.`,
		Statuses: []string{"Terminating", "Unknown", "Running"},
	},
	On:       rule.Terminating | rule.OnLostNode,
	Explains: append([]report.Cause{"node-unreachable"}, kubeletCauses...),
	Check: func(p *rule.Pass) {
		node := kube.NodeOf(p, p.Pod)
		// The collector has been, and a finalizer kept the pod. If its kubelet had
		// reported the end, the node has no part in it.
		collected := p.Stage == report.Finalizers
		if !node.Node.Absent() || collected && len(podstate.RunningContainers(p.Pod)) == 0 {
			return
		}
		f := rule.Finding{Confidence: report.Confirmed, Culprit: node.Ref(), Summary: fmt.Sprintf("its node %s no longer exists", node.Name)}
		f.AddEvidence(kube.DescribeNode(p, node))
		if collected {
			f.Confidence = report.Likely
			f.AddEvidence(p.Evidencef("status", "its end was never reported; held by %s", phrase.List(p.Pod.Finalizers)))
			f.AddFix(fix.Text("Make sure the machine is off. Then deal with the finalizer."))
		} else {
			f.AddFix(fix.Text("Make sure the machine is off. Its pods are collected in a minute."),
				fix.Kubectl(p, "If they stay, check that kube-controller-manager renews its Lease:", "kube-system", "describe", "lease", controllerManager))
		}
		f.AddEvidence(sharedDataEvidence(p)...)
		p.Report(f)
	},
}
