package crash

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
)

// explainClaims says why one of the pod's PVCs is not bound.
func explainClaims(p *rule.Pass, f *rule.Finding) {
	f.Summary = "one of the pod's PVCs is not bound"
	for i := range p.Pod.Spec.Volumes {
		name := kube.ClaimOf(p.Pod, &p.Pod.Spec.Volumes[i])
		if name == "" {
			continue
		}
		found := evidence.PVCs.Get(p.Reader, p.Pod.Namespace, name)
		claim, source := found.Or(nil), p.Pod.Namespace+"/"+name
		switch {
		case found.Absent():
			f.Summary = "PVC " + name + " does not exist"
			if similar, ok := kube.NearestName(p, evidence.PVCs.Type, p.Pod.Namespace, name); ok {
				f.AddEvidence(rule.NewEvidence("claim", source, "a PVC with a similar name exists: %s", similar))
			}
			f.AddFix(fix.Text("Create PVC %s, or correct the claimName in the pod's spec.", name))
		case found.Unknown():
			f.Summary = "PVC " + name + " could not be read, and may be the one that is not bound"
			continue
		case claim.DeletionTimestamp != nil:
			f.Summary = "PVC " + name + " is being deleted"
			f.AddFix(fix.Text("Wait until the PVC is deleted, then create it again."))
		case claim.Status.Phase != corev1.ClaimBound:
			explainUnbound(p, f, claim, source)
		default:
			continue
		}
		f.Culprit = evidence.PVCs.Ref(p.Pod.Namespace, name)
		return
	}
}

func explainUnbound(p *rule.Pass, f *rule.Finding, claim *corev1.PersistentVolumeClaim, source string) {
	f.Summary = "PVC " + claim.Name + " is not bound"
	if e := kube.NewestEvent(p.Events(evidence.PVCs.Type, claim.Namespace, claim.Name, claim.UID), func(*corev1.Event) bool { return true }); e != nil {
		f.AddEvidence(rule.NewEvidence("claim", source, "%s", kube.EventMessage(e)))
	}
	class := *cmp.Or(claim.Spec.StorageClassName, new(""))
	if class == "" {
		f.Summary += ": it has no StorageClass, and no PersistentVolume matches it"
		f.AddFix(fix.Text("Give the PVC a storageClassName, or create a PersistentVolume for it."))
		return
	}
	found := evidence.StorageClasses.Get(p.Reader, "", class)
	switch storage, read := found.Get(); {
	case found.Absent():
		f.Summary += ": there is no StorageClass " + class
		if similar, ok := kube.NearestName(p, evidence.StorageClasses.Type, "", class); ok {
			f.AddEvidence(rule.NewEvidence("storageclass", similar, "a StorageClass with a similar name exists: %s", similar))
		}
		f.AddFix(fix.Text("Create that StorageClass, or recreate the PVC with one that exists."))
	case read && storage.Provisioner == "kubernetes.io/no-provisioner":
		f.Summary += ": no PersistentVolume of StorageClass " + class + " matches it"
		f.AddFix(fix.Text("Create a PersistentVolume for the PVC."))
	case read:
		f.Summary += ": " + storage.Provisioner + " has not provisioned a volume"
		f.AddFix(fix.Text("Check that provisioner %s is running, and read its log.", storage.Provisioner))
	}
}
