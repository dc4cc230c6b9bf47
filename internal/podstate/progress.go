package podstate

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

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
