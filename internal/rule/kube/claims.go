package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
)

// ClaimOf names the PVC behind a pod's volume, if it has one.
func ClaimOf(pod *corev1.Pod, v *corev1.Volume) string {
	switch {
	case v.PersistentVolumeClaim != nil:
		return v.PersistentVolumeClaim.ClaimName
	case v.Ephemeral != nil:
		return pod.Name + "-" + v.Name
	}
	return ""
}

// PodsUsing lists the pods that have a PVC as a volume.
func PodsUsing(p *rule.Pass, namespace, claim string) evidence.Fact[[]*corev1.Pod] {
	return evidence.Filter(evidence.Pods.All(p.Reader, namespace), func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return ClaimOf(pod, &v) == claim })
	})
}
