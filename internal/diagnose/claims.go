package diagnose

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

// claimOf names the claim behind a pod's volume, if it has one.
func claimOf(pod *corev1.Pod, v *corev1.Volume) string {
	switch {
	case v.PersistentVolumeClaim != nil:
		return v.PersistentVolumeClaim.ClaimName
	case v.Ephemeral != nil:
		return pod.Name + "-" + v.Name
	}
	return ""
}

// podsUsing lists the pods that name a claim.
func (r *run) podsUsing(namespace, claim string) evidence.Fact[[]*corev1.Pod] {
	return evidence.Filter(evidence.Pods.All(r.Reader, namespace), func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return claimOf(pod, &v) == claim })
	})
}

// explainClaims says why one of the pod's claims is not bound.
func (p *Pass) explainClaims(f *Finding) {
	f.Summary = "one of its claims is not bound"
	for i := range p.pod.Spec.Volumes {
		name := claimOf(p.pod, &p.pod.Spec.Volumes[i])
		if name == "" {
			continue
		}
		found := evidence.Claims.Get(p.Reader, p.pod.Namespace, name)
		claim, source := found.Or(nil), "claim "+p.pod.Namespace+"/"+name
		switch {
		case found.Absent():
			f.Summary = "its claim " + name + " does not exist"
			if meant, ok := p.nearestName(evidence.Claims.Type, p.pod.Namespace, name); ok {
				f.prove(seen(source, "there is one named %s", meant))
			}
			f.advise(step("Create claim %s, or correct the name.", name))
		case found.Unknown():
			f.Summary = "its claim " + name + " may be what is not bound"
			continue
		case claim.DeletionTimestamp != nil:
			f.Summary = "its claim " + name + " is being deleted"
			f.advise(step("Let the claim go, and create it again."))
		case claim.Status.Phase != corev1.ClaimBound:
			p.explainUnbound(f, claim, source)
		default:
			continue
		}
		f.Culprit = evidence.Claims.Ref(p.pod.Namespace, name)
		return
	}
}

func (p *Pass) explainUnbound(f *Finding, claim *corev1.PersistentVolumeClaim, source string) {
	f.Summary = "its claim " + claim.Name + " is not bound"
	if e := newest(p.Events(evidence.Claims.Type, claim.Namespace, claim.Name, claim.UID), func(*corev1.Event) bool { return true }); e != nil {
		f.prove(seen(source, "%s", messageOf(e)))
	}
	class := *cmp.Or(claim.Spec.StorageClassName, new(""))
	if class == "" {
		f.Summary += ": it has no class, and no volume fits"
		f.advise(step("Give it a storageClassName, or create a PersistentVolume for it."))
		return
	}
	found := evidence.StorageClasses.Get(p.Reader, "", class)
	switch storage, read := found.Get(); {
	case found.Absent():
		f.Summary += ": there is no StorageClass " + class
		if meant, ok := p.nearestName(evidence.StorageClasses.Type, "", class); ok {
			f.prove(seen("storageclass "+meant, "there is one named %s", meant))
		}
		f.advise(step("Create that class, or make the claim anew with one that exists."))
	case read && storage.Provisioner == "kubernetes.io/no-provisioner":
		f.Summary += ": no volume of class " + class + " fits"
		f.advise(step("Create a PersistentVolume for it."))
	case read:
		f.Summary += ": " + storage.Provisioner + " has made no volume"
		f.advise(step("Check that provisioner %s runs, and read its log.", storage.Provisioner))
	}
}
