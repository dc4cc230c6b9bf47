package cluster

import (
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/podstate"
)

func TestClearlyHealthyHidesNoSuspect(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	now := time.Unix(1_800_000_000, 0)
	rarely := func() bool { return random.IntN(8) == 0 }
	container := func() corev1.ContainerStatus {
		s := corev1.ContainerStatus{Name: "app", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}
		if rarely() {
			s.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{}}
		}
		if rarely() {
			s.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{FinishedAt: metav1.NewTime(now)}}
		}
		if rarely() {
			s.RestartCount = random.Int32N(4)
			s.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{FinishedAt: metav1.NewTime(now)}
		}
		return s
	}
	healthy := 0
	for range 2000 {
		pod := corev1.Pod{Status: corev1.PodStatus{
			Phase:                 corev1.PodRunning,
			Conditions:            []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, {Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			ContainerStatuses:     []corev1.ContainerStatus{container(), container()},
			InitContainerStatuses: []corev1.ContainerStatus{container()},
		}}
		if rarely() {
			pod.DeletionTimestamp = new(metav1.NewTime(now))
		}
		if rarely() {
			pod.Status.Phase = corev1.PodFailed
		}
		if rarely() {
			pod.Status.Conditions[1].Status = corev1.ConditionFalse
		}
		if rarely() {
			pod.Status.Conditions = pod.Status.Conditions[:1]
		}
		data, err := pod.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		if clearlyHealthy(data) {
			healthy++
		}
		if clearlyHealthy(data) == podstate.Suspect(&pod, now) {
			t.Fatalf("the wire says healthy=%t of %+v", clearlyHealthy(data), pod)
		}
	}
	if healthy == 0 {
		t.Error("no pod was healthy")
	}
}
