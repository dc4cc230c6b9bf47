package diagnose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/report"
)

var nodeUnreachable = &Cause{
	ID: "node-unreachable",
	Doc: Doc{
		Title: "No kubelet can confirm that the pod has stopped",
		Meaning: `The node's kubelet has stopped talking to the API server, so the pod's status is only its
			last report. The machine may be off, or cut off and still running: a dead or restarted kubelet
			stops no container. Forcing a StatefulSet's pod out lets its replacement start with the same
			name and volumes, and both then write.`,
		Confirm: `The node's Ready condition is Unknown, or its Lease has lapsed. Where nodes cannot be read,
			the node controller's marks on the pod stand in for them.`,
		Fix: `Bring the node or its kubelet back. Otherwise fence the machine first (power it off, or cut it
			from its storage), and only then add the node.kubernetes.io/out-of-service taint, which
			removes its pods and detaches their volumes.`,
	},
	On:       deleting | stranded | host,
	Explains: kubeletCauses,
	Check: func(p *Pass) {
		if p.stage == report.Finalizers {
			return
		}
		node := p.subjectNode()
		// A node is told of by itself only when none of its pods does that.
		if p.pod == nil && slices.ContainsFunc(p.verdicts, func(v *verdict) bool { return v.Culprit == p.ref }) {
			return
		}
		f := Finding{Confidence: report.Likely, Culprit: node.ref(), Summary: fmt.Sprintf("node %s is unreachable; its pods may still be running", node.name)}
		switch {
		case node.silent():
			f.prove(p.describeNode(node))
			if node.statusUnknown() && node.lease.known {
				f.Confidence = report.Confirmed
			}
		case p.pod == nil || node.alive() || node.node.Absent() || !p.lostByPod(&f):
			return
		}
		f.prove(p.atRisk()...)
		f.prove(seen("node "+node.name, "a dead or restarted kubelet stops no container"))
		if object, ok := node.node.Get(); ok && slices.ContainsFunc(object.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService }) {
			f.advise(p.kubectl("It is tainted out-of-service, so its pods should go. If not, check kube-controller-manager:", "kube-system", "describe", "lease", controllerManager))
		} else {
			f.advise(p.kubectl(fmt.Sprintf("Bring %s back. Or first fence it (power it off), and then:", node.name),
				"", "taint", "node", node.name, corev1.TaintNodeOutOfService+"=nodeshutdown:NoExecute"))
		}
		p.Report(f)
	},
}

// subjectNode is the subject's node, or the subject itself.
func (p *Pass) subjectNode() nodeState {
	if p.pod == nil {
		return p.stateOfNode(p.ref.Name, true)
	}
	return p.nodeOf(p.pod)
}

// lostByPod tells from the pod alone that its node is lost, for a user who may not read nodes.
func (p *Pass) lostByPod(f *Finding) bool {
	if !markedByNodeController(p.pod) {
		return false
	}
	if e := p.lastEvent(p.pod, saying("NodeNotReady", "")); e != nil {
		f.prove(p.quoteEvent(e))
	}
	f.prove(p.here("status", "the node controller marked the pod not Ready, and no kubelet has answered"))
	return true
}
