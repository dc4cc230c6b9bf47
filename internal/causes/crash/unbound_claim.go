package crash

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
)

// explainClaims says why one of the pod's claims is not bound.
func explainClaims(p *rule.Pass, f *rule.Finding) {
	f.Summary = "one of its claims is not bound"
	for i := range p.Pod.Spec.Volumes {
		name := kube.ClaimOf(p.Pod, &p.Pod.Spec.Volumes[i])
		if name == "" {
			continue
		}
		found := evidence.Claims.Get(p.Reader, p.Pod.Namespace, name)
		claim, source := found.Or(nil), p.Pod.Namespace+"/"+name
		switch {
		case found.Absent():
			f.Summary = "its claim " + name + " does not exist"
			if meant, ok := kube.NearestName(p, evidence.Claims.Type, p.Pod.Namespace, name); ok {
				f.AddEvidence(rule.NewEvidence("claim", source, "there is one named %s", meant))
			}
			f.AddFix(fix.Text("Create claim %s, or correct the name.", name))
		case found.Unknown():
			f.Summary = "its claim " + name + " may be what is not bound"
			continue
		case claim.DeletionTimestamp != nil:
			f.Summary = "its claim " + name + " is being deleted"
			f.AddFix(fix.Text("Let the claim go, and create it again."))
		case claim.Status.Phase != corev1.ClaimBound:
			explainUnbound(p, f, claim, source)
		default:
			continue
		}
		f.Culprit = evidence.Claims.Ref(p.Pod.Namespace, name)
		return
	}
}

func explainUnbound(p *rule.Pass, f *rule.Finding, claim *corev1.PersistentVolumeClaim, source string) {
	f.Summary = "its claim " + claim.Name + " is not bound"
	if e := kube.NewestEvent(p.Events(evidence.Claims.Type, claim.Namespace, claim.Name, claim.UID), func(*corev1.Event) bool { return true }); e != nil {
		f.AddEvidence(rule.NewEvidence("claim", source, "%s", kube.EventMessage(e)))
	}
	class := *cmp.Or(claim.Spec.StorageClassName, new(""))
	if class == "" {
		f.Summary += ": it has no class, and no volume fits"
		f.AddFix(fix.Text("Give it a storageClassName, or create a PersistentVolume for it."))
		return
	}
	found := evidence.StorageClasses.Get(p.Reader, "", class)
	switch storage, read := found.Get(); {
	case found.Absent():
		f.Summary += ": there is no StorageClass " + class
		if meant, ok := kube.NearestName(p, evidence.StorageClasses.Type, "", class); ok {
			f.AddEvidence(rule.NewEvidence("storageclass", meant, "there is one named %s", meant))
		}
		f.AddFix(fix.Text("Create that class, or make the claim anew with one that exists."))
	case read && storage.Provisioner == "kubernetes.io/no-provisioner":
		f.Summary += ": no volume of class " + class + " fits"
		f.AddFix(fix.Text("Create a PersistentVolume for it."))
	case read:
		f.Summary += ": " + storage.Provisioner + " has made no volume"
		f.AddFix(fix.Text("Check that provisioner %s runs, and read its log.", storage.Provisioner))
	}
}
