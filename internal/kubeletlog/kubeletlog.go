// Package kubeletlog parses a kubelet's log, whether it comes from the API, a node capture or a paste.
// It splits lines into records, and reads what those say about the teardown of a pod.
package kubeletlog

import (
	"regexp"
	"time"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	// klogTime is the severity and the time with which klog's text format starts a record.
	klogTime = `[IWEF](\d{4} \d\d:\d\d:\d\d)`
	// hostPrograms are those into which a distribution has built the kubelet.
	hostPrograms = `kubenswrapper|hyperkube|k3s|k0s|rke2|origin-node|atomic-openshift-node`
)

var (
	recordStart = regexp.MustCompile(`\b[IWEF]\d{4} \d\d:\d\d|^\S*\s*\{"|level=`)
	klogStamp   = regexp.MustCompile(`^` + klogTime)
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

// wallClock reads the time in a record's klog header as if it were UTC, in the year
// that puts it latest but within a day of now. klog writes the node's local time and
// names no zone, so the result can be compared only with others from the same log.
// It is zero for a record with no such header.
func wallClock(record string, now time.Time) time.Time {
	m := klogStamp.FindStringSubmatch(record)
	if m == nil {
		return time.Time{}
	}
	return withYear("0102 15:04:05", m[1], now)
}

// withYear parses a time that lacks its year, as wallClock does.
func withYear(layout, stamp string, now time.Time) time.Time {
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

// FromCapture dates a node capture's lines by the node's wall clock, which is enough to tell how far apart they are.
func FromCapture(lines []string, now time.Time) (log evidence.Log) {
	for _, record := range Records(lines) {
		log.Until = wallClock(record, now)
		log.Lines = append(log.Lines, evidence.LogLine{At: log.Until, Text: record})
	}
	return log
}
