package stuck

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var nodeUnreachable = &rule.Cause{
	ID: "node-unreachable",
	Doc: rule.Doc{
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
		Statuses: []string{"Terminating", "Unknown", "Running"},
	},
	On:       rule.Terminating | rule.OnLostNode | rule.NamedNode,
	Explains: kubeletCauses,
	Check: func(p *rule.Pass) {
		if p.Stage == report.Finalizers {
			return
		}
		node := subjectNode(p)
		// A node is reported by itself only when none of its pods blames it.
		if p.Pod == nil {
			for _, f := range p.Verdicts.All() {
				if f.Culprit == p.Ref {
					return
				}
			}
		}
		f := rule.Finding{Confidence: report.Likely, Culprit: node.Ref(), Summary: fmt.Sprintf("node %s is unreachable; its pods may still be running", node.Name)}
		switch {
		case node.Unreachable():
			f.AddEvidence(kube.DescribeNode(p, node))
			if node.StatusUnknown() && node.Lease.Known {
				f.Confidence = report.Confirmed
			}
		case p.Pod == nil || node.Alive() || node.Node.Absent() || !podShowsLostNode(p, &f):
			return
		}
		f.AddEvidence(sharedDataEvidence(p)...)
		f.AddEvidence(rule.NewEvidence("node", node.Name, "a dead or restarted kubelet stops no container"))
		if object, ok := node.Node.Get(); ok && slices.ContainsFunc(object.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService }) {
			f.AddFix(fix.Kubectl(p, "It is tainted out-of-service, so its pods should go. If not, check kube-controller-manager:", "kube-system", "describe", "lease", controllerManager))
		} else {
			f.AddFix(fix.Kubectl(p, fmt.Sprintf("Bring %s back. Or first fence it (power it off), and then:", node.Name),
				"", "taint", "node", node.Name, corev1.TaintNodeOutOfService+"=nodeshutdown:NoExecute"))
		}
		p.Report(f)
	},
}

// subjectNode is the subject's node, or the subject itself.
func subjectNode(p *rule.Pass) kube.NodeState {
	if p.Pod == nil {
		return kube.NodeStateOf(p, p.Ref.Name, true)
	}
	return kube.NodeOf(p, p.Pod)
}

// podShowsLostNode tells from the pod alone that its node is lost, for a user who may not read nodes.
func podShowsLostNode(p *rule.Pass, f *rule.Finding) bool {
	if !kube.MarkedByNodeController(p.Pod) {
		return false
	}
	if e := kube.LastEvent(p, p.Pod, kube.EventWith("NodeNotReady", "")); e != nil {
		f.AddEvidence(kube.QuoteEvent(p, e))
	}
	f.AddEvidence(p.Evidencef("status", "the node controller marked the pod not Ready, and no kubelet has answered"))
	return true
}
