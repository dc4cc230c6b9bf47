package finds

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	// TailLines is as much of a log as a live run reads.
	TailLines    = 600
	maxLineBytes = 4 << 10
)

// failures are what a collector or a kubelet writes in place of a log.
var failures = []string{
	"Request log error:", "Create log request error:", "Error from server", "unable to retrieve container logs for",
	"failed to try resolving symlinks", "failed to open log file",
}

// Tail keeps the end of a log: one line more than TailLines, so that a sink can tell that it was cut.
type Tail struct {
	ring  [][]byte
	added int
}

// Add takes a copy of a line.
func (t *Tail) Add(line []byte) {
	if len(t.ring) <= TailLines {
		t.ring = append(t.ring, nil)
	}
	slot := &t.ring[t.added%(TailLines+1)]
	*slot = append((*slot)[:0], bytes.TrimRight(line[:min(len(line), maxLineBytes)], "\r\n")...)
	t.added++
}

// AddAll takes every line of a text.
func (t *Tail) AddAll(text io.Reader) error {
	lines := bufio.NewReaderSize(text, maxLineBytes)
	for {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 {
			t.Add(line)
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Lines returns the log. It is not ok when the text only says that collecting the log failed.
func (t *Tail) Lines() (lines []evidence.LogLine, ok bool) {
	for i := t.added - len(t.ring); i < t.added; i++ {
		lines = append(lines, evidence.LogLine{Text: strings.ToValidUTF8(string(t.ring[i%(TailLines+1)]), "\uFFFD")})
	}
	if len(lines) == 1 && slices.ContainsFunc(failures, func(f string) bool { return strings.HasPrefix(lines[0].Text, f) }) {
		return nil, false
	}
	return withTimes(lines), true
}

// withTimes takes off the runtime's timestamps. Those are on every line and have
// nanoseconds, which tells them from a program's own.
func withTimes(lines []evidence.LogLine) []evidence.LogLine {
	timed, precise := make([]evidence.LogLine, len(lines)), false
	for i, line := range lines {
		stamp, text, _ := strings.Cut(line.Text, " ")
		at, err := time.Parse(time.RFC3339Nano, stamp)
		if err != nil {
			return lines
		}
		timed[i], precise = evidence.LogLine{At: at.UTC(), Text: text}, precise || at.Nanosecond()%1000 != 0
	}
	if precise {
		return timed
	}
	return lines
}
