// Package kubeletlog knows what a kubelet writes while it tears a pod down.
package kubeletlog

import (
	"regexp"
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
		{Unmount, regexp.MustCompile(`(?:\bUn(?:mount|map)Volume[.\w]* failed|error cleaning subPath mounts|\bmounted volumes=\[|[Oo]rphaned pod \\*").*`)},
		{RemoveCgroup, regexp.MustCompile(`failed to (?:delete cgroup paths|kill all the processes attached).*`)},
	}
	uniqueName = regexp.MustCompile(` \(UniqueName: \\*"([^"\\]+)`)
	// Newer kubelets leave out the OuterVolumeSpecName.
	unmounted = regexp.MustCompile(`(?:UnmountVolume\.TearDown|UnmapVolume) succeeded for volume \\*"([^"\\]+)\\*"(?: \(OuterVolumeSpecName: [^)]*\))? pod \S+ \(UID: \\*"([^"\\]+)`)
)

// Failure is a step that the kubelet could not finish.
type Failure struct {
	Step Step
	// VolumeID is the kubelet's unique name for the volume, where it gives one.
	VolumeID string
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
		return failure, true
	}
	return Failure{}, false
}

// Release is the kubelet's report that it has unmounted or unmapped one volume of a pod.
// It is logged at every verbosity, as information.
type Release struct{ PodUID, VolumeID string }

// ReleaseIn reads a record as a Release.
func ReleaseIn(record string) (Release, bool) {
	if !strings.Contains(record, " succeeded for volume ") {
		return Release{}, false
	}
	m := unmounted.FindStringSubmatch(record)
	if m == nil {
		return Release{}, false
	}
	return Release{PodUID: m[2], VolumeID: m[1]}, true
}

// Ends reports whether a release shows that an earlier failure of the same pod is over.
func (r Release) Ends(f Failure) bool {
	return f.Step < Unmount || f.Step == Unmount && (f.VolumeID == "" || f.VolumeID == r.VolumeID)
}
