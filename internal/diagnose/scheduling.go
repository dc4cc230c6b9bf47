package diagnose

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// scheduling is why a pod has no node, in the words of its PodScheduled condition.
type scheduling struct {
	// reason is empty if nothing says why.
	reason, message string
	confidence      report.Confidence
}

// schedulerError tells a failure from a refusal in an Event, which has the same reason for both.
var schedulerError = regexp.MustCompile(`running \w+ plugin "|running "\w+" \w+ plugin|^[Bb]inding rejected`)

func (r *run) schedulingOf(pod *corev1.Pod) scheduling {
	if heldByGate(pod) {
		return scheduling{reason: corev1.PodReasonSchedulingGated}
	}
	c := unschedulableCondition(pod)
	if c != nil && c.Reason != "" && c.Message != "" {
		return scheduling{c.Reason, c.Message, report.Confirmed}
	}
	// kubectl describe prints no reason and no message of a condition.
	s := scheduling{confidence: report.Likely}
	if e := r.lastEvent(pod, saying("FailedScheduling", "")); e != nil && pod.Spec.NodeName == "" {
		s.reason, s.message = corev1.PodReasonUnschedulable, messageOf(e)
		if schedulerError.MatchString(s.message) {
			s.reason = corev1.PodReasonSchedulerError
		}
	}
	if c != nil && c.Reason != "" {
		s.reason = c.Reason
	}
	return s
}

// heldByGate goes by the spec where it can: the condition stays until a scheduler replaces it.
func heldByGate(pod *corev1.Pod) bool {
	c := podstate.Condition(pod, corev1.PodScheduled)
	return len(pod.Spec.SchedulingGates) > 0 || partial(pod) && c != nil && c.Reason == corev1.PodReasonSchedulingGated
}

// unschedulableCondition returns a scheduler's own word that it has not placed a pod. The API server writes the one about gates.
func unschedulableCondition(pod *corev1.Pod) *corev1.PodCondition {
	c := podstate.Condition(pod, corev1.PodScheduled)
	if c == nil || c.Status != corev1.ConditionFalse || c.Reason == corev1.PodReasonSchedulingGated || pod.Spec.NodeName != "" {
		return nil
	}
	return c
}

// awaitsScheduler reports whether a pod is seen to wait for a scheduler that has said nothing of it.
func awaitsScheduler(pod *corev1.Pod) bool {
	c := podstate.Condition(pod, corev1.PodScheduled)
	return evidence.Unabridged(pod) && pod.Spec.NodeName == "" && pod.Status.Phase == corev1.PodPending && !heldByGate(pod) &&
		(c == nil || c.Reason == corev1.PodReasonSchedulingGated)
}
