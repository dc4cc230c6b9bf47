package evidence

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// replicas remembers one pod of each owner, so that the others can share its memory.
type replicas map[types.UID]*corev1.Pod

func shareIfEqual[T any](own *T, other T) {
	if reflect.DeepEqual(*own, other) {
		*own = other
	}
}

// share makes a pod use an earlier replica's copy of what they have in common,
// which halves a report on thousands of them. Nothing in a snapshot is ever changed.
func (seen replicas) share(pod *corev1.Pod) {
	if len(pod.OwnerReferences) == 0 {
		return
	}
	first := seen[pod.OwnerReferences[0].UID]
	if first == nil {
		seen[pod.OwnerReferences[0].UID] = pod
		return
	}
	shareIfEqual(&pod.Labels, first.Labels)
	shareIfEqual(&pod.Annotations, first.Annotations)
	shareIfEqual(&pod.OwnerReferences, first.OwnerReferences)
	shareIfEqual(&pod.Spec.Tolerations, first.Spec.Tolerations)
	shareIfEqual(&pod.Spec.Affinity, first.Spec.Affinity)
	for i := range min(len(pod.Spec.Volumes), len(first.Spec.Volumes)) {
		shareIfEqual(&pod.Spec.Volumes[i].Projected, first.Spec.Volumes[i].Projected)
	}
	for i := range min(len(pod.Spec.Containers), len(first.Spec.Containers)) {
		own, other := &pod.Spec.Containers[i], &first.Spec.Containers[i]
		shareIfEqual(&own.Env, other.Env)
		shareIfEqual(&own.Resources, other.Resources)
		shareIfEqual(&own.LivenessProbe, other.LivenessProbe)
		shareIfEqual(&own.ReadinessProbe, other.ReadinessProbe)
	}
	for i := range min(len(pod.Status.ContainerStatuses), len(first.Status.ContainerStatuses)) {
		shareIfEqual(&pod.Status.ContainerStatuses[i].Resources, first.Status.ContainerStatuses[i].Resources)
	}
}
