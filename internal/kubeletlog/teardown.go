package kubeletlog

import (
	"regexp"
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

// Step is a part of a pod's teardown. The kubelet begins one only when the one before has succeeded.
type Step int

// The steps, in their order.
const (
	StopContainers Step = iota + 1
	// StopSandbox takes in the network's teardown and the release of DRA devices.
	StopSandbox
	// Unmount takes in the unmapping of raw block devices.
	Unmount
	RemoveCgroup
)

// A quote has any number of backslashes before it, by how deeply the log's format has quoted the message.
var (
	failures = []struct {
		step    Step
		pattern *regexp.Regexp
	}{
		{StopContainers, regexp.MustCompile(`(?:failed to \\*"KillContainer|Kill container failed|Container termination failed|detected running containers after).*`)},
		{StopSandbox, regexp.MustCompile(`(?:failed to \\*"KillPodSandbox|(?:Node)?[Uu]nprepare).*`)},
		// A hung unmount reports no error. Only the wait for it does, by naming the mounted volumes.
		{Unmount, regexp.MustCompile(`(?:\bUn(?:mount|map)(?:Volume|Device)[.\w]* (?:check )?failed|error cleaning subPath mounts|\bmounted volumes=\[|[Oo]rphaned pod \\*").*`)},
		{RemoveCgroup, regexp.MustCompile(`failed to (?:delete cgroup paths|kill all the processes attached).*`)},
	}
	uniqueName = regexp.MustCompile(` \(UniqueName: \\*"([^"\\]+)`)
	waitedFor  = regexp.MustCompile(`^mounted volumes=\[([^\]]*)\]`)
	started    = regexp.MustCompile(`UnmountVolume started for volume .*? \(UniqueName: \\*"([^"\\]+)\\*"\) pod \S+ \(UID: \\*"([^"\\]+)`)
	// Newer kubelets leave out the OuterVolumeSpecName.
	succeeded = regexp.MustCompile(`(?:UnmountVolume\.TearDown|UnmapVolume) succeeded for volume \\*"([^"\\]+)\\*"(?: \(OuterVolumeSpecName: \\*"([^"\\]*)\\*"\))? pod \S+ \(UID: \\*"([^"\\]+)`)
)

// Failure is a step that the kubelet could not finish.
type Failure struct {
	Step Step
	// volumeID is the kubelet's unique name for the volume, where it gives one.
	volumeID string
	// mounted lists what a wait for the unmounts still found: by the names in the pod's spec, or in newer kubelets by ID.
	mounted []string
	// Text is the kubelet's words, from where they name the failure.
	Text string
	// Lapsed is set when the log goes on for long without repeating it. A line is never
	// compared with the present, since the node's clock and zone are not ours.
	Lapsed bool
	// unmountsBefore counts the unmounts that were logged before it.
	unmountsBefore int
}

// parseFailure reads a record as a failure in the teardown of the pod with that UID.
func parseFailure(record, podUID string) (Failure, bool) {
	// A cgroup's path has the UID with underscores, under the systemd driver.
	if !strings.Contains(record, podUID) && !strings.Contains(record, strings.ReplaceAll(podUID, "-", "_")) {
		return Failure{}, false
	}
	for _, f := range failures {
		text := f.pattern.FindString(record)
		if text == "" {
			continue
		}
		failure := Failure{Step: f.step, Text: text}
		if at := uniqueName.FindStringSubmatchIndex(text); at != nil {
			failure.volumeID, failure.Text = text[at[2]:at[3]], text[:at[0]]
		}
		if list := waitedFor.FindStringSubmatch(text); list != nil {
			failure.mounted = strings.Fields(list[1])
		}
		return failure, true
	}
	return Failure{}, false
}

// podVolume is one volume of one pod.
type podVolume struct{ podUID, volumeID string }

// parseUnmountStart reads a record as the start of an unmount or an unmap. The two run
// side by side, so a quick one can be logged as an unmount before it is logged as started.
func parseUnmountStart(record string) (podVolume, bool) {
	m := started.FindStringSubmatch(record)
	if m == nil {
		return podVolume{}, false
	}
	return podVolume{podUID: m[2], volumeID: m[1]}, true
}

// unmount is the kubelet's report that it has unmounted or unmapped one volume of a pod.
// It is logged at every verbosity, as information.
type unmount struct {
	podVolume
	// name is the volume's in the pod's spec, where the kubelet gives it.
	name string
}

// parseUnmount reads a record as an unmount.
func parseUnmount(record string) (unmount, bool) {
	if !strings.Contains(record, " succeeded for volume ") {
		return unmount{}, false
	}
	m := succeeded.FindStringSubmatch(record)
	if m == nil {
		return unmount{}, false
	}
	return unmount{podVolume{podUID: m[3], volumeID: m[1]}, m[2]}, true
}

// endedBy reports whether the later unmounts of the same pod show that a failure is over.
func (f Failure) endedBy(later []unmount) bool {
	released := func(volume string) bool {
		return slices.ContainsFunc(later, func(r unmount) bool { return r.volumeID == volume || r.name == volume })
	}
	switch {
	case f.Step != Unmount:
		return f.Step < Unmount && len(later) > 0
	case f.volumeID != "":
		return released(f.volumeID)
	}
	return len(f.mounted) > 0 && !slices.ContainsFunc(f.mounted, func(volume string) bool { return !released(volume) })
}
