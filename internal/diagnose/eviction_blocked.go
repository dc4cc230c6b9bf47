package diagnose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var evictionBlocked = &Cause{
	ID: "eviction-blocked",
	Doc: Doc{
		Title: "A disruption budget refuses its eviction, so no deletion has begun",
		Meaning: `This looks like a pod that will not go, and is a drain that cannot start on it. The budget
			protects the application, and is doing its job.`,
		Confirm: `The node is cordoned, and the pod's PodDisruptionBudget allows no disruption, or it has two
			budgets. The API does not show whether a drain is running, so this is a warning.`,
		Fix: `Add a healthy replica on another node, or relax the budget with its owner's consent.`,
	},
	On:   cordoned,
	Seek: podsToDrain,
	Check: func(p *Pass) {
		budgets := covering(evidence.Seen(evidence.Budgets.All(p.Reader, p.budgetNamespace())), p.pod)
		if len(budgets) == 0 || len(budgets) == 1 && budgets[0].Status.DisruptionsAllowed > 0 {
			return
		}
		b := budgets[0]
		f := Finding{
			Confidence: report.Likely, Severity: report.Warning, Culprit: evidence.Budgets.Ref(b.Namespace, b.Name),
			Summary: fmt.Sprintf("budget %s refuses its eviction from %s", b.Name, p.pod.Spec.NodeName),
		}
		source := "budget " + b.Namespace + "/" + b.Name
		if len(budgets) > 1 {
			f.prove(seen(source, "%s and %s both cover the pod, which eviction does not allow", b.Name, budgets[1].Name))
			f.advise(step("Narrow the selectors, so that one budget covers the pod."))
		} else {
			f.prove(seen(source, "%s allows 0 disruptions: it needs %d healthy and has %d", b.Name, b.Status.DesiredHealthy, b.Status.CurrentHealthy))
			f.advise(step("Add a healthy replica on another node, or relax the budget."))
		}
		f.prove(seen("node "+p.pod.Spec.NodeName, "%s is cordoned", p.pod.Spec.NodeName))
		p.Report(f)
	},
}

func covering(budgets []*policyv1.PodDisruptionBudget, pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	return slices.DeleteFunc(budgets, func(b *policyv1.PodDisruptionBudget) bool {
		return b.Namespace != pod.Namespace || !podstate.Selects(b.Spec.Selector, pod.Labels)
	})
}

// budgetNamespace is where the budgets of the pods in scope are.
func (r *run) budgetNamespace() string {
	if slices.ContainsFunc(r.scope.Targets, func(t evidence.Target) bool { return t.Type == evidence.Nodes.Type }) {
		return ""
	}
	return r.scanNamespace()
}

// podsToDrain finds the sound pods on cordoned nodes that a drain would evict.
func podsToDrain(r *run) []*subject {
	if len(evidence.Seen(evidence.Budgets.All(r.Reader, r.budgetNamespace()))) == 0 {
		return nil
	}
	var out []*subject
	for _, node := range evidence.Seen(evidence.Nodes.Select(r.Reader, "", evidence.Cordoned)) {
		pods := r.named
		if pods == nil {
			onNode := evidence.OnNode(node.Name)
			onNode.Labels = r.scope.Labels
			pods = evidence.Seen(evidence.Pods.Select(r.Reader, r.scanNamespace(), onNode))
		}
		for _, pod := range pods {
			owner := ownerOf(pod)
			skipped := podstate.Mirror(pod) || owner != nil && owner.Kind == "DaemonSet"
			if pod.Spec.NodeName == node.Name && !skipped && pod.DeletionTimestamp == nil && podstate.Ready(pod) && len(r.byObject[podRef(pod)]) == 0 {
				out = append(out, podSubject(pod, cordoned))
			}
		}
	}
	return out
}
