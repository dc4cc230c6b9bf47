package files

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/bundle"
	"github.com/podcause/podcause/internal/source/dump"
	"github.com/podcause/podcause/internal/source/finds"
	"github.com/podcause/podcause/internal/source/objects"
	"github.com/podcause/podcause/internal/source/paste"
)

const (
	sniffBytes = 64 << 10
	// shortBytes is the most that is held to try more than one reading. Longer JSON and YAML is streamed.
	shortBytes = 4 << 20
)

var (
	errEmpty  = errors.New("the file is empty")
	errBinary = errors.New("it is not text")

	// A tool that sorts a snapshot's keys puts its answers first.
	snapshotStart = regexp.MustCompile(`^\s*\{\s*(?:"answers"\s*:|(?s:.{0,200})"kind"\s*:\s*"` + evidence.FileKind + `")`)
	// command finds a transcript that would pass for YAML, since a root prompt is a comment.
	command      = regexp.MustCompile(`(?m)^(?:#|\S*[$#%>]) +(?:sudo +)?(?:kubectl|k|kc|oc|microk8s\.kubectl) `)
	describeHead = regexp.MustCompile(`(?m)^[ >]*Name: {2,}\S`)
)

// readText tells a text's kind by its content.
func (l *loader) readText(m member, raw *bufio.Reader) error {
	l.store.file = m.name
	text := cleaned(raw)
	start, err := io.ReadAll(io.LimitReader(text, sniffBytes))
	switch {
	case err != nil:
		return err
	case len(start) < sniffBytes && len(bytes.TrimSpace(start)) == 0:
		return fmt.Errorf("%w; %s", errEmpty, expected)
	case isBinary(start):
		return fmt.Errorf("%w; %s", errBinary, expected)
	}
	text = io.MultiReader(bytes.NewReader(start), text)
	switch {
	case snapshotStart.Match(start):
		return l.readSnapshot(m, text)
	case m.Role == bundle.Objects || m.Role == bundle.PodLogs && bytes.HasPrefix(start, []byte("==== START")):
		return l.stream(m, text)
	}
	short, err := io.ReadAll(io.LimitReader(text, shortBytes+1))
	if err != nil {
		return err
	}
	if len(short) <= shortBytes {
		return l.readShort(m, short)
	}
	text = io.MultiReader(bytes.NewReader(short), text)
	if objects.Resembles(start) && !describeHead.Match(start) && !capture.Looks(string(start)) {
		return l.stream(m, text)
	}
	// A long log needs only its end, so its start has to show that it is more than that.
	if found, err := paste.Read(m.name, string(short), &recorder{}, func(string, int) error { return nil }); !found && err == nil {
		return l.keepBareLog(m, text)
	}
	whole, err := readWhole(text, "text other than JSON, YAML and logs")
	if err != nil {
		return err
	}
	return l.readPaste(m, whole)
}

// isBinary allows the few control bytes that a log may hold.
func isBinary(start []byte) bool {
	start = start[:min(len(start), 4<<10)]
	control := 0
	for _, c := range start {
		if c < '\a' || c > '\r' && c < ' ' {
			control++
		}
	}
	return control > len(start)/50 || bytes.HasPrefix(start, []byte("%PDF-"))
}

func (l *loader) readSnapshot(m member, text io.Reader) (err error) {
	if l.snapshot != nil {
		return fmt.Errorf("%s is a snapshot too, and -f reads one snapshot at a time", l.snapshotFile)
	}
	l.snapshot, err = evidence.Load(text)
	l.snapshotFile = m.name
	return err
}

func (l *loader) stream(m member, text io.Reader) error {
	summary, err := dump.Read(objects.Input{Name: m.name, Text: text, Hint: m.hint()}, l.store)
	if err == nil {
		l.account(m, summary)
	}
	return err
}

func (m member) hint() evidence.Type {
	if m.InBundle {
		return m.Type
	}
	return evidence.Type{}
}

// account notes how much of the cluster a file of objects stands for.
func (l *loader) account(m member, summary dump.Summary) {
	// A prompt or a warning is a line or two.
	if summary.Stray > 4 || summary.Stray > 0 && m.HoldsPods && summary.Objects == 0 && len(summary.Lists) == 0 && m.InBundle {
		l.store.Limit(evidence.Limit{
			What: fmt.Sprintf("text in %s from line %d", m.name, summary.FirstStray), Why: "it is neither JSON nor YAML", HidesPods: m.HoldsPods,
		})
	}
	if m.Type.Kind == "" || len(summary.Lists) != 1 || summary.Stray > 0 {
		return
	}
	if list := summary.Lists[0]; list.Only(m.Type, m.Namespace) && (m.InBundle || list.Declared == m.Type) {
		l.store.Whole(m.Type, m.Namespace)
	}
}

// readShort takes a text as JSON or YAML if all of it is, and else as a paste.
func (l *loader) readShort(m member, text []byte) error {
	var tried recorder
	summary, fault := dump.Read(objects.Input{Name: m.name, Text: bytes.NewReader(text)}, &tried)
	structured := summary.Objects > 0 || len(summary.Lists) > 0 && objects.Resembles(text)
	plain := summary.Stray == 0 && !command.Match(text)
	if fault == nil && (summary.Dump || structured && plain) {
		tried.replay(l.store)
		l.account(m, summary)
		return nil
	}
	if fault != nil && objects.Resembles(text) && (summary.Dump || plain && startsStructured(text)) {
		return fault
	}
	before := l.store.finds
	if err := l.readPaste(m, text); err != nil || l.store.finds > before {
		return err
	}
	switch {
	case fault != nil && objects.Resembles(text):
		return fault
	case structured && fault == nil:
		tried.replay(l.store)
		l.account(m, summary)
		return nil
	case fault != nil && startsStructured(text):
		// It is broken JSON, unless a pod turns up whose log it may be.
		return l.keepLog(bareLog{member: m, fault: fault}, bytes.NewReader(text))
	}
	return l.keepBareLog(m, bytes.NewReader(text))
}

var structuredStart = regexp.MustCompile(`^\s*(?:[\[{]\s*(?:["{\[]|$)|---\n|apiVersion:|kind:)`)

func startsStructured(text []byte) bool { return structuredStart.Match(text[:min(len(text), 1<<10)]) }

func (l *loader) readPaste(m member, text []byte) error {
	if start := text[:min(len(text), sniffBytes)]; capture.Looks(string(start)) && !command.Match(text) {
		l.store.Capture(string(text))
		return nil
	}
	_, err := paste.Read(m.name, string(text), l.store, func(block string, line int) error {
		_, err := dump.Read(objects.Input{Name: m.name, Text: strings.NewReader(block), Line: line}, l.store)
		if !objects.Resembles([]byte(block)) {
			// Tickets and logs quote other JSON and YAML too.
			return nil
		}
		return err
	})
	return err
}

func (l *loader) keepBareLog(m member, text io.Reader) error {
	return l.keepLog(bareLog{member: m}, text)
}

func (l *loader) keepLog(log bareLog, text io.Reader) error {
	var tail finds.Tail
	err := tail.AddAll(text)
	lines, ok := tail.Lines()
	switch {
	case err != nil || !ok:
		l.store.Limit(evidence.Limit{What: "the log in " + log.member.name, Why: "collecting it failed"})
	case len(l.bareLogs) >= maxBareLogs:
		err = cmp.Or(log.fault, errUnrecognised)
	default:
		log.lines = lines
		l.bareLogs = append(l.bareLogs, log)
	}
	return err
}
