package kubeletlog

import (
	"cmp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	uid     = "11111111-2222-3333-4444-555555555555"
	ofPod   = ` pod "` + uid + `" (UID: "` + uid + `")`
	syncing = `"Error syncing pod, skipping" podUID="` + uid + `" err=`
)

func TestFailures(t *testing.T) {
	for record, want := range map[string]Step{
		syncing + `"[failed to \"KillContainer\" for \"app\" with KillContainerError: \"x\", failed to \"KillPodSandbox\"]"`: StopContainers,
		syncing + `"failed to \"KillPodSandbox\" for \"x\" with KillPodSandboxError"`:                                        StopSandbox,
		syncing + `"unprepare dynamic resources: DRA driver gpu.example.com is not registered"`:                              StopSandbox,
		syncing + `"mounted volumes=[data]: context deadline exceeded"`:                                                      Unmount,
		`UnmountVolume.TearDown failed for volume "data" (UniqueName: "v")` + ofPod:                                          Unmount,
		`UnmapVolume.UnmapBlockVolume failed for volume "data" (UniqueName: "v")` + ofPod:                                    Unmount,
		`error cleaning subPath mounts for volume "data" (UniqueName: "v")` + ofPod:                                          Unmount,
		`failed to delete cgroup paths for [kubepods-pod` + strings.ReplaceAll(uid, "-", "_") + `.slice]`:                    RemoveCgroup,
		// These are about a start, and about another pod.
		syncing + `"unmounted volumes=[tls], unattached volumes=[]: context deadline exceeded"`: 0,
		`UnmountVolume.TearDown failed for volume "data" (UniqueName: "v") pod "other"`:         0,
	} {
		// The JSON format quotes the message once more.
		for _, form := range []string{record, strconv.Quote(record)} {
			if got, ok := parseFailure(form, uid); got.Step != want || ok != (want != 0) || ok && (got.volumeID == "v") != strings.Contains(form, "UniqueName") {
				t.Errorf("%s: got %+v, want step %d", form, got, want)
			}
		}
	}
}

func TestUnmounts(t *testing.T) {
	for record, want := range map[string]bool{
		`UnmountVolume.TearDown succeeded for volume "v" (OuterVolumeSpecName: "data")` + ofPod: true,
		`UnmountVolume.TearDown succeeded for volume "v"` + ofPod:                               true,
		`UnmapVolume succeeded for volume "v" (OuterVolumeSpecName: "data")` + ofPod:            true,
		`MountVolume.SetUp succeeded for volume "v"` + ofPod:                                    false,
		`UnmountDevice succeeded for volume "v" on node "n1"`:                                   false,
	} {
		for _, form := range []string{record, strconv.Quote(record)} {
			if got, ok := parseUnmount(form); ok != want || ok && (got.podVolume != podVolume{uid, "v"} || (got.name == "data") != strings.Contains(form, "Outer")) {
				t.Errorf("%s: got %+v, %t", form, got, ok)
			}
		}
	}
}

func TestStarts(t *testing.T) {
	const record = `operationExecutor.UnmountVolume started for volume "data" (UniqueName: "v")` + ofPod
	for _, form := range []string{record, strconv.Quote(record), strconv.Quote(strconv.Quote(record))} {
		if got, ok := parseUnmountStart(form); !ok || got != (podVolume{uid, "v"}) {
			t.Errorf("%s: got %+v, %t", form, got, ok)
		}
	}
}

func TestAWaitEndsWithItsLastVolume(t *testing.T) {
	a, b := unmount{podVolume{uid, "kubernetes.io/x/a"}, "a"}, unmount{podVolume{uid, "kubernetes.io/x/b"}, "b"}
	for _, list := range []string{"a b", a.volumeID + " " + b.volumeID} {
		f, _ := parseFailure(syncing+`"mounted volumes=[`+list+`]: context deadline exceeded"`, uid)
		if f.endedBy(nil) || f.endedBy([]unmount{b, b}) || !f.endedBy([]unmount{b, a}) {
			t.Errorf("%s: got %+v", list, f)
		}
	}
}

func TestWallClockCrossesTheNewYear(t *testing.T) {
	eve := time.Date(2025, 12, 31, 23, 0, 0, 0, time.UTC)
	for stamp, want := range map[string]time.Time{
		"E1231 22:00:00.1": eve.Add(-time.Hour),
		"E0101 08:00:00.1": eve.Add(9 * time.Hour),
		"Output: busy":     {},
	} {
		for _, now := range []time.Time{eve, eve.Add(2 * time.Hour)} {
			if got := wallClock(stamp, now); !got.Equal(want) {
				t.Errorf("%s at %v: got %v, want %v", stamp, now, got, want)
			}
		}
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(`E0101 08:00:00.1 UnmountVolume.TearDown failed for volume "data" (UniqueName: "v")` + ofPod)
	f.Add(`I0101 08:00:00.1 UnmapVolume succeeded for volume "v"` + ofPod)
	f.Add(`UnmountVolume started for volume "data" (UniqueName: "v")` + ofPod)
	f.Add("Feb  3 04:00:00 n1 k3s[812]: E0203 04:00:00.000000 1 a.go:1] UnmapVolume failed\nOutput: busy\n")
	f.Add(`{"ts":981172800000.0,"caller":"kubelet/kubelet.go:1","msg":"UnmapVolume succeeded for volume \"v\" pod \"u\" (UID: \"u\")","v":0}`)
	f.Add(`E0101 08:00:00.1 1 kubelet.go:1] "Failed" err="busy" pod="shop/web"`)
	now := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: uid}}
	f.Fuzz(func(t *testing.T, record string) {
		lines := strings.Split(record, "\n")
		tail := NewTail(now, len(record)%2 == 0)
		for _, line := range lines {
			tail.Add(line)
			if pasted := ParsePasted(line); !strings.Contains(line, pasted.Text) || pasted.Certain && !pasted.Starts {
				t.Errorf("%q gave %+v", line, pasted)
			}
		}
		for _, line := range cmp.Or(tail.Log(now), &evidence.Log{}).Lines {
			if line.At.Location() != time.UTC || !utf8.ValidString(line.Text) {
				t.Errorf("%q gave the line %+v", record, line)
			}
		}
		if got := strings.Join(Records(lines), "\n"); got != record {
			t.Errorf("the records of %q are %q", record, got)
		}
		if got := ReadTeardown(FromCapture(lines, now), pod); got.Unfinished && (got.AllUnmounted || !got.ActiveAfter(now)) {
			t.Errorf("%q gave %+v", record, got)
		}
		about := AboutPod(Records(lines), pod)
		for _, line := range about {
			if !strings.Contains(line, ErrField(line)) {
				t.Errorf("%q does not hold %q", line, ErrField(line))
			}
		}
		if failure, ok := LastUnmountFailure(about, "", strings.TrimSpace); ok && failure.Volume == "" {
			t.Errorf("%q gave %+v", record, failure)
		}
		if failure, ok := parseFailure(record, uid); ok && !strings.Contains(record, failure.Text) {
			t.Errorf("%q does not hold %q", record, failure.Text)
		}
		if release, ok := parseUnmount(record); ok && (release.podUID == "" || release.volumeID == "") {
			t.Errorf("%q gave %+v", record, release)
		}
		if volume, ok := parseUnmountStart(record); ok && (volume.podUID == "" || volume.volumeID == "") {
			t.Errorf("%q gave %+v", record, volume)
		}
		if wallClock(record, now).After(now.AddDate(0, 0, 1)) {
			t.Errorf("%q is dated to the future", record)
		}
	})
}
