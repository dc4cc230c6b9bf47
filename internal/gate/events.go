package gate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/kubeletlog"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// eventRepeat is longer than two of the pauses in a repeating Event. A source that has used up its burst gets one every five minutes.
const eventRepeat = 11 * time.Minute

// failedKills gives the FailedKillPod Event about one step, unless it is shown to be over.
func (s *nodeState) failedKills(step kubeletlog.Step) []report.Check {
	// What a kubelet failed at before its machine was switched off no longer matters.
	if !s.alive && !s.captured {
		return nil
	}
	e, found := evidence.Find(s.events, func(e *corev1.Event) bool {
		ofContainer := strings.Contains(e.Message, "KillContainerError")
		return e.Reason == "FailedKillPod" && ofContainer == (step == kubeletlog.StopContainers) && !s.continuedAfter(lastSeen(e))
	}).Get()
	if !found {
		return nil
	}
	return objectionf(repairNetwork, "the pod's teardown failed %s: %s", phrase.Ago(lastSeen(e), s.now), phrase.Clip(e.Message, 400))
}

// continuedAfter reports whether the teardown went on after a failure at that time.
func (s *nodeState) continuedAfter(at time.Time) bool {
	stopped := s.now.Sub(at) > eventRepeat
	if !s.kubeletReportedEnd() {
		return stopped && s.captured
	}
	unmounted := slices.ContainsFunc(s.teardowns, func(t teardown) bool { return t.SomeUnmounted })
	return stopped || unmounted || at.Before(s.containersEnded())
}

func lastSeen(e *corev1.Event) time.Time { return cmp.Or(kube.EventTime(e), e.CreationTimestamp.Time) }
