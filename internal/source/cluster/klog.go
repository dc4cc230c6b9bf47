package cluster

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	maxKubeletEntries = 300
	// maxEntryBytes leaves room for a failed unmount, which repeats a long path several times.
	maxEntryBytes = 8 << 10
)

var (
	// syslogPrefix is journald's or rsyslog's: the time, the host and the program.
	syslogPrefix = regexp.MustCompile(`^(?:[A-Z][a-z]{2} [ \d]\d [\d:.]+|(\d{4}-\d\d-\d\dT\S+)) \S+ ([^\s:\[]+)(?:\[\d+\])?: ?`)
	// kubeletProgram covers the distributions that build the kubelet into another program.
	kubeletProgram = regexp.MustCompile(`kubelet|kubelite|kubenswrapper|hyperkube|k3s|k0s|rke2`)
	klogHeader     = regexp.MustCompile(`^([IWEF])(\d{4} \d\d:\d\d:\d\d\.\d+) +\d+ `)
	// attemptDetail is what differs between two tries of one operation.
	attemptDetail = regexp.MustCompile(`\d{4}-\d\d-\d\d[ T][\d:.]+|m=[+-][\d.]+|durationBeforeRetry \S+|"ts":[\d.e+]+|[0-9a-f]{64}`)
	// aboutTeardown marks the entries that a stuck pod's diagnosis rests on. The kubelet repeats them only every two minutes.
	aboutTeardown = regexp.MustCompile(`Unmount|subPath mounts|[Uu]nprepare|KillPod|KillContainer|cgroup paths|status for pod`)
)

// klogReader gathers a kubelet's warnings and errors.
type klogReader struct {
	now     time.Time
	entries []evidence.LogLine
	// since is the time of the first line, of any severity.
	since time.Time
	// open is set while further lines belong to the last entry.
	open bool
	// recognised is set once any line, of any severity, was a kubelet's.
	recognised bool
}

// readKubeletLog returns nil for a text that holds no line of a kubelet's.
func readKubeletLog(resp reply) (*evidence.Log, error) {
	input := &io.LimitedReader{R: resp.body, N: maxReadBytes}
	lines := bufio.NewReaderSize(input, 2*maxEntryBytes)
	k := klogReader{now: resp.date}
	for {
		data, err := lines.ReadSlice('\n')
		k.add(strings.TrimRight(string(data), "\r\n"))
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		switch {
		case err == nil:
		case input.N == 0:
			return nil, errTooLarge
		case !errors.Is(err, io.EOF):
			return nil, err
		case !k.recognised:
			return nil, nil
		default:
			return &evidence.Log{Lines: newestDistinct(k.entries), Cut: true, Since: k.since}, nil
		}
	}
}

func (k *klogReader) add(line string) {
	var logged time.Time
	if prefix := syslogPrefix.FindStringSubmatch(line); prefix != nil {
		if !kubeletProgram.MatchString(prefix[2]) {
			return
		}
		logged, _ = time.Parse(time.RFC3339, prefix[1])
		line = line[len(prefix[0]):]
	}
	at, severe, starts := k.header(line)
	switch {
	case starts:
		if !k.recognised {
			k.since = cmp.Or(logged, at).UTC()
		}
		if k.recognised, k.open = true, severe; !severe {
			return
		}
		if !logged.IsZero() {
			at = logged
		}
		if len(k.entries) > 10*maxKubeletEntries {
			k.entries = newestDistinct(k.entries)
		}
		k.entries = append(k.entries, evidence.LogLine{At: at.UTC(), Text: clip(line)})
	case strings.HasPrefix(line, `time="`), strings.HasPrefix(line, "-- "):
		// These are k3s's own lines, and journalctl's.
		k.open = false
	case k.open && line != "":
		last := &k.entries[len(k.entries)-1]
		last.Text = clip(last.Text + "\n" + line)
	}
}

// header reads the start of an entry, in klog's text or JSON form.
func (k *klogReader) header(line string) (at time.Time, severe, ok bool) {
	if h := klogHeader.FindStringSubmatch(line); h != nil {
		return k.dated(h[2]), h[1] != "I", true
	}
	var entry struct {
		Milliseconds float64 `json:"ts"`
		// Only errors have no verbosity.
		Verbosity *int   `json:"v"`
		Err       string `json:"err"`
	}
	if !strings.HasPrefix(line, "{") || json.Unmarshal([]byte(line), &entry) != nil || entry.Milliseconds <= 0 {
		return at, false, false
	}
	if entry.Milliseconds < float64(k.now.AddDate(1, 0, 0).UnixMilli()) {
		at = time.UnixMilli(int64(entry.Milliseconds))
	}
	return at, entry.Verbosity == nil || entry.Err != "", true
}

// dated supplies the year that klog leaves out. It also leaves out the zone,
// which on nearly every node is UTC.
func (k *klogReader) dated(stamp string) time.Time {
	at, err := time.Parse("0102 15:04:05", stamp)
	if err != nil {
		return time.Time{}
	}
	if dated := at.AddDate(k.now.Year(), 0, 0); dated.Before(k.now.AddDate(0, 0, 1)) {
		return dated
	}
	return at.AddDate(k.now.Year()-1, 0, 0)
}

func clip(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxEntryBytes)], "\uFFFD")
}

// newestDistinct keeps the last of each message, so that one noisy pod does not
// push out the lines about another.
func newestDistinct(entries []evidence.LogLine) []evidence.LogLine {
	var kept []evidence.LogLine
	seen, taken := map[string]bool{}, map[bool]int{}
	for _, entry := range slices.Backward(entries) {
		message := attemptDetail.ReplaceAllString(entry.Text[len(klogHeader.FindString(entry.Text)):], "")
		if teardown := aboutTeardown.MatchString(entry.Text); !seen[message] && taken[teardown] < maxKubeletEntries {
			seen[message] = true
			taken[teardown]++
			kept = append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}
