package kubeletlog

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

// RetryPause is longer than the kubelet's longest pause between two complaints of one teardown.
const RetryPause = 3 * time.Minute

// Teardown is what a log says about the teardown of one pod.
type Teardown struct {
	// Failures are those that no later unmount has ended, oldest first.
	Failures []Failure
	// Unfinished is set when an unmount was begun and is not seen to end.
	Unfinished bool
	// SomeUnmounted and AllUnmounted say how many of the pod's volumes the kubelet has unmounted.
	SomeUnmounted, AllUnmounted bool
	// active holds the times at which the kubelet was seen to be not yet done. That of a failure may be zero.
	active []time.Time
}

// ReadTeardown follows a pod through a log.
func ReadTeardown(log evidence.Log, pod *corev1.Pod) (t Teardown) {
	uid, unmounted := string(pod.UID), map[string]bool{}
	var unmounts []unmount
	var begun []string
	for _, line := range log.Lines {
		if done, ok := parseUnmount(line.Text); ok && done.podUID == uid {
			unmounted[done.volumeID], unmounts = true, append(unmounts, done)
			if !line.At.IsZero() {
				t.active = append(t.active, line.At)
			}
		} else if volume, ok := parseUnmountStart(line.Text); ok && volume.podUID == uid {
			begun = append(begun, volume.volumeID)
		} else if f, ok := parseFailure(line.Text, uid); ok {
			delete(unmounted, f.volumeID)
			f.Lapsed, f.unmountsBefore = !line.At.IsZero() && log.Until.Sub(line.At) > RetryPause, len(unmounts)
			t.Failures, t.active = append(t.Failures, f), append(t.active, line.At)
		} else if strings.Contains(line.Text, "Error syncing pod") && strings.Contains(line.Text, uid) && !line.At.IsZero() {
			t.active = append(t.active, line.At)
		}
	}
	t.Unfinished = slices.ContainsFunc(begun, func(id string) bool { return !unmounted[id] })
	// The volumes are counted, because the log names a PVC's volume only by its PersistentVolume.
	t.SomeUnmounted, t.AllUnmounted = len(unmounted) > 0, !t.Unfinished && len(unmounted) >= countVolumes(pod)
	t.Failures = slices.DeleteFunc(t.Failures, func(f Failure) bool {
		later := unmounts[f.unmountsBefore:]
		// One that names no volume is over once the last volume has gone.
		return f.endedBy(later) || f.Step == Unmount && f.volumeID == "" && len(later) > 0 && t.AllUnmounted
	})
	return t
}

func countVolumes(pod *corev1.Pod) int {
	volumes := map[string]bool{}
	for _, v := range pod.Spec.Volumes {
		switch {
		case v.PersistentVolumeClaim != nil:
			volumes["claim/"+v.PersistentVolumeClaim.ClaimName] = true
		case v.Image == nil:
			volumes[v.Name] = true
		}
	}
	return len(volumes)
}

// ActiveAfter reports whether the log shows, or may show, that the teardown was not done in that second.
func (t Teardown) ActiveAfter(second time.Time) bool {
	return t.Unfinished || slices.ContainsFunc(t.active, func(at time.Time) bool { return at.IsZero() || at.Truncate(time.Second).After(second) })
}
