package gate

import (
	"cmp"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/causes/stuck"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/finalizer"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

func passed(format string, args ...any) report.Check {
	return report.Check{Result: report.CheckPassed, Evidence: []string{fmt.Sprintf(format, args...)}}
}

func blocked(result report.CheckResult, needs, format string, args ...any) report.Check {
	return report.Check{Result: result, Needs: needs, Evidence: []string{fmt.Sprintf(format, args...)}}
}

// withEvidence puts one more observation in front of a check's own.
func withEvidence(text string, c report.Check) report.Check {
	c.Evidence = append([]string{text}, c.Evidence...)
	return c
}

func named(name string, c report.Check) report.Check {
	c.Name = name
	return c
}

func (r *evaluation) overdue() report.Check {
	late := r.now.Sub(r.pod.DeletionTimestamp.Time)
	if late <= podstate.KillDelay {
		wait := phrase.Duration(podstate.KillDelay - late)
		return blocked(report.CheckFailed, "Wait until the pod's grace period has ended.", "the grace period, plus 2s that the kubelet adds, ends in %s", wait)
	}
	return passed("the grace period ended %s ago", phrase.Duration(late))
}

// dueIn is how long overdue has yet to fail after a force delete. A grace period is not worth waiting for.
func (r *evaluation) dueIn() time.Duration {
	if podstate.Grace(r.pod) > 0 {
		return 0
	}
	// The server's clock is read in whole seconds.
	const longest = podstate.KillDelay + time.Second
	return min(longest, r.pod.DeletionTimestamp.Add(longest).Sub(r.now))
}

func (r *evaluation) noTwin(left nodeChecks) report.Check {
	owner, ofStatefulSet := metav1.GetControllerOfNoCopy(r.pod), r.pod.Labels[appsv1.StatefulSetPodNameLabel] != ""
	switch {
	// A StatefulSet that was deleted and made again does not adopt a pod that is being deleted.
	case owner == nil && ofStatefulSet:
		return withEvidence("a StatefulSet may start a pod of the same name as soon as this one is gone", left.processes)
	case owner == nil:
		return passed("no controller will replace the pod")
	// An operator that chooses its pods' names reuses them as a StatefulSet does.
	case owner.Kind != "StatefulSet" && r.pod.GenerateName != "" && !ofStatefulSet:
		return passed("a replacement pod from %s %s gets a different name", owner.Kind, owner.Name)
	}
	return withEvidence(fmt.Sprintf("%s %s starts a pod of the same name as soon as this one is gone", owner.Kind, owner.Name), left.processes)
}

func (r *evaluation) cleanup() (check report.Check, leaks string) {
	owner, missing := stuck.FinalizerOwner(r.snapshot, r.pod, r.Finalizer)
	r.asked = append(r.asked, missing...)
	known, _ := finalizer.Lookup(r.Finalizer)
	leaks = cmp.Or(known.Leaks, "anything that the finalizer's controller created for this pod may be left behind, inside or outside the cluster")
	guards := cmp.Or(known.Guards, "its controller's cleanup")
	check = blocked(report.CheckUnknown, "Do that cleanup yourself, then pass --confirm cleanup-done.", "the finalizer protects %s, which podcause cannot check", guards)
	if r.Finalizer == batchv1.JobTrackingFinalizer {
		if reason := r.jobIsOver(); reason != "" {
			check = passed("%s, so removing the finalizer cannot make a Job miscount its pods", reason)
		}
	}
	if check.Result == report.CheckUnknown && r.confirmed(CleanupDone) {
		check = passed("you confirmed that this is done: %s", guards)
		check.VouchedBy = string(CleanupDone)
	}
	return withEvidence(owner, check), leaks
}

// jobIsOver says why the pod's Job no longer counts it, if that is so.
func (r *evaluation) jobIsOver() string {
	owner := metav1.GetControllerOfNoCopy(r.pod)
	if owner == nil {
		return "the pod no longer belongs to a Job"
	}
	if owner.Kind != "Job" {
		return ""
	}
	found := evidence.Jobs.Get(r.Reader, r.Namespace, owner.Name)
	switch job, read := found.Get(); {
	case found.Absent() || read && job.UID != owner.UID:
		return "Job " + owner.Name + " is gone"
	case read && podstate.JobFinished(job):
		return "Job " + owner.Name + " has finished"
	}
	return ""
}
