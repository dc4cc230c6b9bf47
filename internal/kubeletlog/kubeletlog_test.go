package kubeletlog

import (
	"strconv"
	"strings"
	"testing"
	"time"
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
			if got, ok := FailureOf(form, uid); got.Step != want || ok != (want != 0) || ok && (got.VolumeID == "v") != strings.Contains(form, "UniqueName") {
				t.Errorf("%s: got %+v, want step %d", form, got, want)
			}
		}
	}
}

func TestReleases(t *testing.T) {
	for record, want := range map[string]bool{
		`UnmountVolume.TearDown succeeded for volume "v" (OuterVolumeSpecName: "data")` + ofPod: true,
		`UnmountVolume.TearDown succeeded for volume "v"` + ofPod:                               true,
		`UnmapVolume succeeded for volume "v" (OuterVolumeSpecName: "data")` + ofPod:            true,
		`MountVolume.SetUp succeeded for volume "v"` + ofPod:                                    false,
		`UnmountDevice succeeded for volume "v" on node "n1"`:                                   false,
	} {
		for _, form := range []string{record, strconv.Quote(record)} {
			if got, ok := ReleaseIn(form); ok != want || ok && (got.Volume != Volume{uid, "v"} || (got.Name == "data") != strings.Contains(form, "Outer")) {
				t.Errorf("%s: got %+v, %t", form, got, ok)
			}
		}
	}
}

func TestStarts(t *testing.T) {
	const record = `operationExecutor.UnmountVolume started for volume "data" (UniqueName: "v")` + ofPod
	for _, form := range []string{record, strconv.Quote(record), strconv.Quote(strconv.Quote(record))} {
		if got, ok := StartIn(form); !ok || got != (Volume{uid, "v"}) {
			t.Errorf("%s: got %+v, %t", form, got, ok)
		}
	}
}

func TestAWaitEndsWithItsLastVolume(t *testing.T) {
	a, b := Release{Volume{uid, "kubernetes.io/x/a"}, "a"}, Release{Volume{uid, "kubernetes.io/x/b"}, "b"}
	for _, list := range []string{"a b", a.VolumeID + " " + b.VolumeID} {
		f, _ := FailureOf(syncing+`"mounted volumes=[`+list+`]: context deadline exceeded"`, uid)
		if f.EndedBy(nil) || f.EndedBy([]Release{b, b}) || !f.EndedBy([]Release{b, a}) {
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
			if got := WallClock(stamp, now); !got.Equal(want) {
				t.Errorf("%s at %v: got %v, want %v", stamp, now, got, want)
			}
		}
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(`E0101 08:00:00.1 UnmountVolume.TearDown failed for volume "data" (UniqueName: "v")` + ofPod)
	f.Add(`I0101 08:00:00.1 UnmapVolume succeeded for volume "v"` + ofPod)
	f.Add(`UnmountVolume started for volume "data" (UniqueName: "v")` + ofPod)
	f.Fuzz(func(t *testing.T, record string) {
		if failure, ok := FailureOf(record, uid); ok && !strings.Contains(record, failure.Text) {
			t.Errorf("%q does not hold %q", record, failure.Text)
		}
		if release, ok := ReleaseIn(record); ok && (release.PodUID == "" || release.VolumeID == "") {
			t.Errorf("%q gave %+v", record, release)
		}
		if volume, ok := StartIn(record); ok && (volume.PodUID == "" || volume.VolumeID == "") {
			t.Errorf("%q gave %+v", record, volume)
		}
		if now := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC); WallClock(record, now).After(now.AddDate(0, 0, 1)) {
			t.Errorf("%q is dated to the future", record)
		}
	})
}
