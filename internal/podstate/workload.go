package podstate

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// JobFinished reports whether a Job has completed or failed, so that it counts no more pods.
func JobFinished(job *batchv1.Job) bool {
	return JobIs(job, batchv1.JobComplete) || JobIs(job, batchv1.JobFailed)
}

// JobIs reports whether one of a Job's conditions holds.
func JobIs(job *batchv1.Job, kind batchv1.JobConditionType) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}

// Troubled reports whether an object other than a pod is worth a look: it is being deleted, is short of pods, or its rollout has stalled.
func Troubled(object metav1.Object) bool {
	progress, _ := ProgressOf(object)
	return object.GetDeletionTimestamp() != nil || ShortOfPods(object) || progress.Stalled && !progress.Done()
}

// ShortOfPods reports whether a workload's status counts fewer pods than it wants.
func ShortOfPods(object metav1.Object) bool {
	below := func(has int32, wants *int32) bool { return wants != nil && has < *wants }
	switch w := object.(type) {
	case *appsv1.Deployment:
		return below(w.Status.Replicas, w.Spec.Replicas)
	case *appsv1.ReplicaSet:
		return below(w.Status.Replicas, w.Spec.Replicas)
	case *appsv1.StatefulSet:
		return below(w.Status.Replicas, w.Spec.Replicas)
	case *corev1.ReplicationController:
		return below(w.Status.Replicas, w.Spec.Replicas)
	case *appsv1.DaemonSet:
		// A DaemonSet whose first pod is refused may never get a status.
		return w.Status.CurrentNumberScheduled < w.Status.DesiredNumberScheduled || w.Status.ObservedGeneration < w.Generation
	case *batchv1.Job:
		return w.Status.Active < podsWanted(w)
	}
	return false
}

// Selects reports whether a selector matches a set of labels. A nil or invalid one matches nothing.
func Selects(s *metav1.LabelSelector, set map[string]string) bool {
	selector, err := metav1.LabelSelectorAsSelector(s)
	return err == nil && selector.Matches(labels.Set(set))
}
