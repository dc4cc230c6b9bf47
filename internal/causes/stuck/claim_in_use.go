package stuck

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/ephemeral"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

const claimProtection = "kubernetes.io/pvc-protection"

var claimInUse = &rule.Cause{
	ID: "claim-in-use",
	Doc: rule.Doc{
		Title: "A claim that is being deleted is named by a pod",
		Meaning: `The pvc-protection finalizer stays while any scheduled pod names the claim, even one that finished long ago.
			If that pod is itself stuck, the claim is reported under its cause.`,
		Confirm:  `The claim is being deleted, and a pod with a node names it.`,
		Fix:      `Delete the pod, or its owner. Removing the finalizer can destroy the data under a running pod.`,
		Statuses: []string{"Terminating"},
	},
	On:       rule.TerminatingObject,
	Explains: []report.Cause{"finalizer-pending"},
	Check: func(p *rule.Pass) {
		claim, ok := p.Object.(*corev1.PersistentVolumeClaim)
		if !ok || !slices.Contains(claim.Finalizers, claimProtection) {
			return
		}
		scheduled := evidence.Filter(kube.PodsUsing(p, claim.Namespace, claim.Name), func(pod *corev1.Pod) bool { return protects(pod, claim) })
		users := evidence.Seen(scheduled)
		if len(users) == 0 {
			return
		}
		pod := users[0]
		f := rule.Finding{Confidence: report.Confirmed, Finalizer: claimProtection, Culprit: kube.WorkloadOf(p, pod), Summary: fmt.Sprintf("its deletion waits for pod %s, which names it", pod.Name)}
		names := make([]string, len(users))
		for i, user := range users {
			names[i] = fmt.Sprintf("%s (%s)", user.Name, user.Status.Phase)
			if user.DeletionTimestamp != nil {
				f.Upstream = append(f.Upstream, user)
			}
		}
		f.AddEvidence(p.Evidencef("finalizer", "%s holds it for %s", claimProtection, phrase.List(names)))
		switch {
		case pod.DeletionTimestamp != nil:
			f.AddFix(fix.Text("Wait for pod %s, which is being deleted.", pod.Name))
			if scheduled.Present() && len(f.Upstream) == len(users) {
				f.Severity = report.Info
			}
		case podstate.Terminal(pod):
			f.AddFix(fix.Kubectl(p, "Delete the finished pod:", pod.Namespace, "delete", "pod", pod.Name))
		default:
			f.AddFix(fix.Text("Stop %s, or take the claim out of it. It still uses the data.", kube.KubectlName(f.Culprit)))
		}
		p.Report(f)
	},
}

// protects follows podUsesPVCForDeletion in the controller of the finalizer: an ephemeral
// volume holds only the claim that was made for it, and only until its pod's final delete.
func protects(pod *corev1.Pod, claim *corev1.PersistentVolumeClaim) bool {
	byName := func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
	}
	shutDown := pod.DeletionTimestamp != nil && podstate.Grace(pod) == 0
	return pod.Spec.NodeName != "" && (slices.ContainsFunc(pod.Spec.Volumes, byName) || !shutDown && ephemeral.VolumeIsForPod(pod, claim) == nil)
}
