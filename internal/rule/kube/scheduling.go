package kube

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

// SchedulingStatus is why a pod has no node, in the words of its PodScheduled condition.
type SchedulingStatus struct {
	// Reason is empty if nothing says why.
	Reason, Message string
	Confidence      report.Confidence
}

// schedulerError tells a failure from a refusal in an Event, which has the same reason for both.
var schedulerError = regexp.MustCompile(`running \w+ plugin "|running "\w+" \w+ plugin|^[Bb]inding rejected`)

// SchedulingOf reads why a pod has no node.
func SchedulingOf(p *rule.Pass, pod *corev1.Pod) SchedulingStatus {
	if HeldByGate(pod) {
		return SchedulingStatus{Reason: corev1.PodReasonSchedulingGated}
	}
	c := UnschedulableCondition(pod)
	if c != nil && c.Reason != "" && c.Message != "" {
		return SchedulingStatus{c.Reason, c.Message, report.Confirmed}
	}
	// kubectl describe prints no reason and no message of a condition.
	s := SchedulingStatus{Confidence: report.Likely}
	if e := LastEvent(p, pod, EventWith("FailedScheduling", "")); e != nil && pod.Spec.NodeName == "" {
		s.Reason, s.Message = corev1.PodReasonUnschedulable, EventMessage(e)
		if schedulerError.MatchString(s.Message) {
			s.Reason = corev1.PodReasonSchedulerError
		}
	}
	if c != nil && c.Reason != "" {
		s.Reason = c.Reason
	}
	return s
}

// HeldByGate uses the spec where it can: the condition stays until a scheduler replaces it.
func HeldByGate(pod *corev1.Pod) bool {
	c := podstate.Condition(pod, corev1.PodScheduled)
	return len(pod.Spec.SchedulingGates) > 0 || Partial(pod) && c != nil && c.Reason == corev1.PodReasonSchedulingGated
}

// UnschedulableCondition returns the condition in which a scheduler says that it has not placed a pod. The API server writes the one about gates.
func UnschedulableCondition(pod *corev1.Pod) *corev1.PodCondition {
	c := podstate.Condition(pod, corev1.PodScheduled)
	if c == nil || c.Status != corev1.ConditionFalse || c.Reason == corev1.PodReasonSchedulingGated || pod.Spec.NodeName != "" {
		return nil
	}
	return c
}

// AwaitsScheduler reports whether a pod waits for a scheduler that has reported nothing about it.
func AwaitsScheduler(pod *corev1.Pod) bool {
	c := podstate.Condition(pod, corev1.PodScheduled)
	return evidence.Unabridged(pod) && pod.Spec.NodeName == "" && pod.Status.Phase == corev1.PodPending && !HeldByGate(pod) &&
		(c == nil || c.Reason == corev1.PodReasonSchedulingGated)
}
