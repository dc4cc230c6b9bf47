package diagnose

import (
	"fmt"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var nodeGone = &Cause{
	ID: "node-gone",
	Doc: Doc{
		Title: "Its Node object is deleted, and the pod is still here",
		Meaning: `No kubelet will confirm that the pod has stopped. The pod garbage collector removes such
			pods about a minute after the Node goes, so one that stays longer has a finalizer, or
			the collector is down or its writes are refused. Deleting a Node does not stop the machine.`,
		Confirm: `The API server has no Node of the name in the pod's spec.`,
		Fix: `Make sure that the machine is off, and wait for the collector. If it does not act, deal with the
			finalizer, or check kube-controller-manager and admission.`,
	},
	On:       deleting | stranded,
	Explains: append([]report.Cause{"node-unreachable"}, kubeletCauses...),
	Check: func(p *Pass) {
		node := p.nodeOf(p.pod)
		// The collector has been, and a finalizer kept the pod. If its kubelet had
		// reported the end, the node has no part in it.
		collected := p.stage == report.Finalizers
		if !node.node.Absent() || collected && len(podstate.RunningContainers(p.pod)) == 0 {
			return
		}
		f := Finding{Confidence: report.Confirmed, Culprit: node.ref(), Summary: fmt.Sprintf("its node %s no longer exists", node.name)}
		f.prove(p.describeNode(node))
		if collected {
			f.Confidence = report.Likely
			f.prove(p.here("status", "its end was never reported; held by %s", phrase.List(p.pod.Finalizers)))
			f.advise(step("Make sure the machine is off. Then deal with the finalizer."))
		} else {
			f.advise(step("Make sure the machine is off. Its pods are collected in a minute."),
				p.kubectl("If they stay, check that kube-controller-manager renews its Lease:", "kube-system", "describe", "lease", controllerManager))
		}
		f.prove(p.atRisk()...)
		p.Report(f)
	},
}
