package sink

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// LacksResourcesForQoS reports whether a pod's QoS class needs limits or requests that the pod does not show.
// It follows ComputePodQOS in pkg/apis/core/v1/helper/qos of Kubernetes.
func LacksResourcesForQoS(pod *corev1.Pod) bool {
	var all []corev1.ResourceRequirements
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		all = append(all, c.Resources)
	}
	unlimited := func(r corev1.ResourceRequirements) bool { return r.Limits.Cpu().IsZero() || r.Limits.Memory().IsZero() }
	asks := func(r corev1.ResourceRequirements) bool { return len(r.Limits)+len(r.Requests) > 0 }
	shared := pod.Spec.Resources
	switch pod.Status.QOSClass {
	case corev1.PodQOSGuaranteed:
		return slices.ContainsFunc(all, unlimited) && (shared == nil || unlimited(*shared))
	case corev1.PodQOSBurstable:
		return !slices.ContainsFunc(all, asks) && (shared == nil || !asks(*shared))
	}
	return false
}
