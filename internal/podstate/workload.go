package podstate

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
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

// Progress is a workload's own count of its pods.
type Progress struct {
	Wanted, Existing, Ready, Updated int32
	// Unobserved is set when the controller has yet to see the latest spec.
	Unobserved bool
	// Changed is when the rollout last moved, and Stalled whether it has missed its deadline. Only a Deployment tells.
	Changed time.Time
	Stalled bool
}

// Done reports whether every pod that is wanted is ready and up to date.
func (p Progress) Done() bool { return !p.Unobserved && p.Ready >= p.Wanted && p.Updated >= p.Wanted }

// ProgressOf reads the status of a built-in workload. Pods that it leaves at an old revision on purpose count as up to date.
func ProgressOf(object metav1.Object) (p Progress, builtIn bool) {
	counts := func(wanted, existing, ready int32, observed int64) Progress {
		return Progress{Wanted: wanted, Existing: existing, Ready: ready, Updated: existing, Unobserved: observed < object.GetGeneration()}
	}
	switch w := object.(type) {
	case *appsv1.Deployment:
		p = counts(ptr.Deref(w.Spec.Replicas, 1), w.Status.Replicas, w.Status.ReadyReplicas, w.Status.ObservedGeneration)
		if !w.Spec.Paused {
			p.Updated = w.Status.UpdatedReplicas
		}
		for _, c := range w.Status.Conditions {
			if c.Type == appsv1.DeploymentProgressing {
				p.Changed, p.Stalled = c.LastUpdateTime.Time, c.Status == corev1.ConditionFalse
			}
		}
	case *appsv1.StatefulSet:
		p = counts(ptr.Deref(w.Spec.Replicas, 1), w.Status.Replicas, w.Status.ReadyReplicas, w.Status.ObservedGeneration)
		if strategy := w.Spec.UpdateStrategy; strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType && w.Status.UpdateRevision != w.Status.CurrentRevision {
			p.Updated = w.Status.UpdatedReplicas
			if strategy.RollingUpdate != nil {
				p.Updated += ptr.Deref(strategy.RollingUpdate.Partition, 0)
			}
		}
	case *appsv1.DaemonSet:
		p = counts(w.Status.DesiredNumberScheduled, w.Status.CurrentNumberScheduled, w.Status.NumberReady, w.Status.ObservedGeneration)
		if w.Spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
			p.Updated = w.Status.UpdatedNumberScheduled
		}
	case *appsv1.ReplicaSet:
		p = counts(ptr.Deref(w.Spec.Replicas, 1), w.Status.Replicas, w.Status.ReadyReplicas, w.Status.ObservedGeneration)
	case *corev1.ReplicationController:
		p = counts(ptr.Deref(w.Spec.Replicas, 1), w.Status.Replicas, w.Status.ReadyReplicas, w.Status.ObservedGeneration)
	case *batchv1.Job:
		p = Progress{Wanted: podsWanted(w), Existing: w.Status.Active, Ready: ptr.Deref(w.Status.Ready, w.Status.Active), Updated: w.Status.Active}
	default:
		return p, false
	}
	return p, true
}

// podsWanted is how many pods a Job should be running: its parallelism, or the completions that remain if those are fewer.
func podsWanted(job *batchv1.Job) int32 {
	if JobFinished(job) || JobIs(job, batchv1.JobSuccessCriteriaMet) || JobIs(job, batchv1.JobFailureTarget) || ptr.Deref(job.Spec.Suspend, false) {
		return 0
	}
	succeeded, parallelism := job.Status.Succeeded, ptr.Deref(job.Spec.Parallelism, 1)
	if uncounted := job.Status.UncountedTerminatedPods; uncounted != nil {
		succeeded += int32(len(uncounted.Succeeded))
	}
	switch {
	case job.Spec.Completions != nil:
		return max(min(parallelism, *job.Spec.Completions-succeeded), 0)
	// The first success ends a work queue.
	case succeeded > 0:
		return 0
	}
	return parallelism
}
