package diagnose

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestForcingIsSafeOnlyForAPodSeenNeverToHaveANode(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*corev1.Pod)
		want   bool
	}{
		"unscheduled":           {func(*corev1.Pod) {}, true},
		"collected unscheduled": {func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed }, true},
		"bound":                 {func(p *corev1.Pod) { p.Spec.NodeName = "n1" }, false},
		"no status":             {func(p *corev1.Pod) { p.Status = corev1.PodStatus{} }, false},
		"a grace period":        {func(p *corev1.Pod) { p.DeletionGracePeriodSeconds = new(int64(30)) }, false},
		"no word of its grace":  {func(p *corev1.Pod) { p.DeletionGracePeriodSeconds = nil }, false},
		"a host's address":      {func(p *corev1.Pod) { p.Status.HostIP = "192.0.2.7" }, false},
		"a container's status":  {func(p *corev1.Pod) { p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "db"}} }, false},
		"said to be scheduled": {func(p *corev1.Pod) {
			p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}}
		}, false},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{DeletionGracePeriodSeconds: new(int64)}, Status: corev1.PodStatus{Phase: corev1.PodPending}}
		if c.change(pod); neverOnNode(pod) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
