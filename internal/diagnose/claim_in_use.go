package diagnose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/ephemeral"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

const claimProtection = "kubernetes.io/pvc-protection"

var claimInUse = &Cause{
	ID: "claim-in-use",
	Doc: Doc{
		Title: "A claim that is being deleted is named by a pod",
		Meaning: `The pvc-protection finalizer stays while any scheduled pod names the claim, even one that finished long ago.
			If that pod is itself stuck, the claim is reported under its cause.`,
		Confirm: `The claim is being deleted, and a pod with a node names it.`,
		Fix:     `Delete the pod, or its owner. Removing the finalizer can destroy the data under a running pod.`,
	},
	On:       lingering,
	Explains: []report.Cause{"finalizer-pending"},
	Check: func(p *Pass) {
		claim, ok := p.object.(*corev1.PersistentVolumeClaim)
		if !ok || !slices.Contains(claim.Finalizers, claimProtection) {
			return
		}
		scheduled := evidence.Filter(p.podsUsing(claim.Namespace, claim.Name), func(pod *corev1.Pod) bool { return protects(pod, claim) })
		users := evidence.Seen(scheduled)
		if len(users) == 0 {
			return
		}
		pod := users[0]
		f := Finding{Confidence: report.Confirmed, Finalizer: claimProtection, Culprit: p.workload(pod), Summary: fmt.Sprintf("its deletion waits for pod %s, which names it", pod.Name)}
		names := make([]string, len(users))
		for i, user := range users {
			names[i] = fmt.Sprintf("%s (%s)", user.Name, user.Status.Phase)
			if user.DeletionTimestamp != nil {
				f.Upstream = append(f.Upstream, user)
			}
		}
		f.prove(p.here("finalizer", "%s holds it for %s", claimProtection, phrase.List(names)))
		switch {
		case pod.DeletionTimestamp != nil:
			f.advise(step("Wait for pod %s, which is being deleted.", pod.Name))
			if scheduled.Present() && len(f.Upstream) == len(users) {
				f.Severity = report.Info
			}
		case podstate.Terminal(pod):
			f.advise(p.kubectl("Delete the finished pod:", pod.Namespace, "delete", "pod", pod.Name))
		default:
			f.advise(step("Stop %s, or take the claim out of it. It still uses the data.", argument(f.Culprit)))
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
