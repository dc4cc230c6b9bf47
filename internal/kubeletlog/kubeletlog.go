// Package kubeletlog knows what a kubelet writes while it tears a pod down.
package kubeletlog

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	recordStart = regexp.MustCompile(`\b[IWEF]\d{4} \d\d:\d\d|^\S*\s*\{"|level=`)
	klogStamp   = regexp.MustCompile(`^[IWEF](\d{4} \d\d:\d\d:\d\d)`)
)

// Records puts a record's further lines, such as the output of a failed umount, on its first.
func Records(lines []string) []string {
	var records []string
	for _, line := range lines {
		if len(records) > 0 && !recordStart.MatchString(line[:min(len(line), 160)]) {
			records[len(records)-1] += "\n" + line
		} else {
			records = append(records, line)
		}
	}
	return records
}

// WallClock reads the time in a record's klog header as if it were UTC, in the year
// that puts it latest but within a day of now. klog writes the node's local time and
// names no zone, so the result can be compared only with others from the same log.
// It is zero for a record with no such header.
func WallClock(record string, now time.Time) time.Time {
	m := klogStamp.FindStringSubmatch(record)
	if m == nil {
		return time.Time{}
	}
	return Dated("0102 15:04:05", m[1], now)
}

// Dated parses a time that lacks its year, as WallClock does.
func Dated(layout, stamp string, now time.Time) time.Time {
	at, err := time.Parse(layout, stamp)
	if err != nil {
		return time.Time{}
	}
	latest := now.AddDate(0, 0, 1)
	if dated := at.AddDate(latest.Year(), 0, 0); dated.Before(latest) {
		return dated
	}
	return at.AddDate(latest.Year()-1, 0, 0)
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
	unmounted = regexp.MustCompile(`(?:UnmountVolume\.TearDown|UnmapVolume) succeeded for volume \\*"([^"\\]+)\\*"(?: \(OuterVolumeSpecName: \\*"([^"\\]*)\\*"\))? pod \S+ \(UID: \\*"([^"\\]+)`)
)

// Failure is a step that the kubelet could not finish.
type Failure struct {
	Step Step
	// VolumeID is the kubelet's unique name for the volume, where it gives one.
	VolumeID string
	// Mounted lists what a wait for the unmounts still found: by the names in the pod's spec, or in newer kubelets by ID.
	Mounted []string
	// Text is the kubelet's words, from where they name the failure.
	Text string
}

// FailureOf reads a record as a failure in the teardown of the pod with that UID.
func FailureOf(record, podUID string) (Failure, bool) {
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
			failure.VolumeID, failure.Text = text[at[2]:at[3]], text[:at[0]]
		}
		if list := waitedFor.FindStringSubmatch(text); list != nil {
			failure.Mounted = strings.Fields(list[1])
		}
		return failure, true
	}
	return Failure{}, false
}

// Unsynced reports whether a record says that the worker of the pod with that UID failed, for whatever reason.
func Unsynced(record, podUID string) bool {
	return strings.Contains(record, "Error syncing pod") && strings.Contains(record, podUID)
}

// Volume is one volume of one pod.
type Volume struct{ PodUID, VolumeID string }

// StartIn reads a record as the start of an unmount or an unmap. The two run
// side by side, so a quick one can be logged as a Release before it is logged as started.
func StartIn(record string) (Volume, bool) {
	if !strings.Contains(record, "UnmountVolume started") {
		return Volume{}, false
	}
	m := started.FindStringSubmatch(record)
	if m == nil {
		return Volume{}, false
	}
	return Volume{PodUID: m[2], VolumeID: m[1]}, true
}

// Release is the kubelet's report that it has unmounted or unmapped one volume of a pod.
// It is logged at every verbosity, as information.
type Release struct {
	Volume
	// Name is the volume's in the pod's spec, where the kubelet gives it.
	Name string
}

// ReleaseIn reads a record as a Release.
func ReleaseIn(record string) (Release, bool) {
	if !strings.Contains(record, " succeeded for volume ") {
		return Release{}, false
	}
	m := unmounted.FindStringSubmatch(record)
	if m == nil {
		return Release{}, false
	}
	return Release{Volume{PodUID: m[3], VolumeID: m[1]}, m[2]}, true
}

// EndedBy reports whether the later releases of the same pod show that a failure is over.
func (f Failure) EndedBy(later []Release) bool {
	released := func(volume string) bool {
		return slices.ContainsFunc(later, func(r Release) bool { return r.VolumeID == volume || r.Name == volume })
	}
	switch {
	case f.Step != Unmount:
		return f.Step < Unmount && len(later) > 0
	case f.VolumeID != "":
		return released(f.VolumeID)
	}
	return len(f.Mounted) > 0 && !slices.ContainsFunc(f.Mounted, func(volume string) bool { return !released(volume) })
}
