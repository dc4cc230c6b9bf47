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
		Title: "The pod's node was deleted, but the pod remains",
		Meaning: `The pod still shows Running, Terminating or Failed, but no kubelet is left to confirm that it has stopped. The pod garbage collector removes
			such pods about a minute after the Node object is deleted. If the pod stays longer, it has a finalizer, or the garbage collector is down, or its
			requests are denied. Deleting a Node object does not stop the machine.`,
		Confirm: `The API server has no Node with the name in the pod's spec.nodeName.`,
		Fix: `Make sure that the machine is powered off, and wait for the pod garbage collector. If the pod stays, check its finalizers,
			kube-controller-manager, and admission webhooks and policies.`,
		Statuses: []string{"Terminating", "Running", "Failed", "Unknown"},
	},
	On:       rule.Terminating | rule.OnLostNode,
	Explains: append([]report.Cause{"node-unreachable"}, kubeletCauses...),
	Check: func(p *rule.Pass) {
		node := kube.NodeOf(p, p.Pod)
		// The pod garbage collector has deleted the pod, and a finalizer kept it. If the
		// kubelet had reported that the containers exited, the node is not the cause.
		collected := p.Stage == report.Finalizers
		if !node.Node.Absent() || collected && len(podstate.RunningContainers(p.Pod)) == 0 {
			return
		}
		f := rule.Finding{Confidence: report.Confirmed, Culprit: node.Ref(), Summary: fmt.Sprintf("node %s no longer exists", node.Name)}
		f.AddEvidence(kube.DescribeNode(p, node))
		if collected {
			f.Confidence = report.Likely
			f.AddEvidence(p.Evidencef("status", "the kubelet never reported that the pod stopped; finalizers: %s", phrase.List(p.Pod.Finalizers)))
			f.AddFix(fix.Text("Make sure that the machine is powered off. Then find out why the finalizer remains."))
		} else {
			f.AddFix(fix.Text("Make sure that the machine is powered off. Kubernetes removes its pods in about a minute."),
				fix.Kubectl(p, "If the pods stay, check that kube-controller-manager renews its Lease:", "kube-system", "describe", "lease", controllerManager))
		}
		f.AddEvidence(sharedDataEvidence(p)...)
		p.Report(f)
	},
}
