package cluster

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/kubeletlog"
)

const (
	maxKubeletEntries = 300
	// maxEntryBytes leaves room for a failed unmount, which repeats a long path several times.
	maxEntryBytes = 8 << 10
)

var (
	// syslogPrefix is journald's or rsyslog's: the time, the host and the program.
	syslogPrefix = regexp.MustCompile(`^(?:([A-Z][a-z]{2} [ \d]\d [\d:.]+)|(\d{4}-\d\d-\d\dT\S+)) \S+ ([^\s:\[]+)(?:\[\d+\])?: ?`)
	// kubeletProgram covers the distributions that build the kubelet into another program.
	kubeletProgram = regexp.MustCompile(`kubelet|kubelite|kubenswrapper|hyperkube|k3s|k0s|rke2`)
	klogHeader     = regexp.MustCompile(`^[IWEF]\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ `)
	// attemptDetail is what differs between two tries of one operation.
	attemptDetail = regexp.MustCompile(`\d{4}-\d\d-\d\d[ T][\d:.]+|m=[+-][\d.]+|durationBeforeRetry \S+|"ts":[\d.e+]+|[0-9a-f]{64}`)
	// aboutTeardown marks the entries that a stuck pod's diagnosis rests on. The kubelet repeats them only every two minutes.
	aboutTeardown = regexp.MustCompile(`Unmount|Unmap|subPath mounts|\bmounted volumes=|[Oo]rphaned pod|[Uu]nprepare|KillPod|Kill ?[Cc]ontainer|termination failed|detected running|cgroup paths|processes attached|status for pod`)
)

// nodeZone marks a time that was read from the node's wall clock, whose zone is yet to be found.
var nodeZone = time.FixedZone("node", 0)

// klogReader gathers a kubelet's warnings and errors, and the unmounts that it has finished or only begun.
type klogReader struct {
	now time.Time
	// queried is set for the log query API, which runs journalctl with --utc.
	queried bool
	entries []evidence.LogLine
	// since and until are the times of the kubelet's first and last lines, of any severity.
	since, until time.Time
	// last is the time of the last line of any program.
	last time.Time
	// open is set while further lines belong to the last entry.
	open bool
	// recognised is set once any line, of any severity, was a kubelet's.
	recognised bool
}

// readKubeletLog returns nil for a text that holds no line of a kubelet's.
func readKubeletLog(resp reply, queried bool) (*evidence.Log, error) {
	input := &io.LimitedReader{R: resp.body, N: maxReadBytes}
	lines := bufio.NewReaderSize(input, 2*maxEntryBytes)
	k := klogReader{now: resp.date, queried: queried}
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
			return k.finish(resp.modified), nil
		}
	}
}

func (k *klogReader) add(line string) {
	var logged time.Time
	if prefix := syslogPrefix.FindStringSubmatch(line); prefix != nil {
		if logged, _ = time.Parse(time.RFC3339, prefix[2]); prefix[1] != "" {
			if logged = kubeletlog.Dated(time.Stamp, prefix[1], k.now); !k.queried {
				logged = onNodeClock(logged)
			}
		}
		if k.last = logged; !kubeletProgram.MatchString(prefix[3]) {
			return
		}
		line = line[len(prefix[0]):]
	}
	at, severe, starts := k.header(line)
	switch {
	case starts:
		if !logged.IsZero() {
			at = logged
		}
		if !k.recognised {
			k.since = at
		}
		k.recognised, k.open, k.until, k.last = true, severe, at, at
		_, begun := kubeletlog.StartIn(line)
		if _, released := kubeletlog.ReleaseIn(line); !severe && !released && !begun {
			return
		}
		if len(k.entries) > 10*maxKubeletEntries {
			k.thin()
		}
		k.entries = append(k.entries, evidence.LogLine{At: at, Text: clip(line)})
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
	if klogHeader.MatchString(line) {
		return onNodeClock(kubeletlog.WallClock(line, k.now)), line[0] != 'I', true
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

func onNodeClock(at time.Time) time.Time {
	if at.IsZero() {
		return at
	}
	return at.In(nodeZone)
}

// finish turns the node's wall clock into UTC. The file's last line was written when the
// file was last modified, which gives the zone. Without that, such times are left out.
func (k *klogReader) finish(modified time.Time) *evidence.Log {
	ahead := k.last.Sub(modified)
	zone := ahead.Round(15 * time.Minute)
	found := k.last.Location() == nodeZone && (ahead-zone).Abs() < time.Minute && zone.Abs() <= 14*time.Hour
	inUTC := func(at time.Time) time.Time {
		switch {
		case at.Location() != nodeZone:
			return at.UTC()
		case found:
			return at.Add(-zone).UTC()
		}
		return time.Time{}
	}
	k.thin()
	for i := range k.entries {
		k.entries[i].At = inUTC(k.entries[i].At)
	}
	return &evidence.Log{Lines: k.entries, Cut: true, Since: inUTC(k.since), Until: inUTC(k.until)}
}

func clip(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxEntryBytes)], "\uFFFD")
}

// thin keeps the last of each message, and a share for each kind, so that one noisy
// pod does not push out the lines about another.
func (k *klogReader) thin() {
	type kind struct{ teardown, release bool }
	var kept []evidence.LogLine
	seen, taken := map[string]bool{}, map[kind]int{}
	finished := map[kubeletlog.Volume]bool{}
	for _, entry := range k.entries {
		if release, ok := kubeletlog.ReleaseIn(entry.Text); ok {
			finished[release.Volume] = true
		}
	}
	for _, entry := range slices.Backward(k.entries) {
		if volume, begun := kubeletlog.StartIn(entry.Text); begun && finished[volume] {
			continue
		}
		message := attemptDetail.ReplaceAllString(entry.Text[len(klogHeader.FindString(entry.Text)):], "")
		_, release := kubeletlog.ReleaseIn(entry.Text)
		switch of := (kind{aboutTeardown.MatchString(entry.Text) && !release, release}); {
		case seen[message]:
		case taken[of] < maxKubeletEntries:
			seen[message] = true
			taken[of]++
			kept = append(kept, entry)
		case of.teardown && entry.At.After(k.since):
			k.since = entry.At
		}
	}
	slices.Reverse(kept)
	k.entries = kept
}
