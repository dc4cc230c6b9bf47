// Package dump reads what kubectl cluster-info dump prints: lists of objects, with
// containers' logs between them.
package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/objects"
	"github.com/podcause/podcause/internal/source/sink"
)

const startMark = "==== START logs for container "

var startLine = regexp.MustCompile(`^` + startMark + `(\S+) of pod ([^/\s]+)/(\S+) ====`)

// perNamespace are the lists of one namespace, in the order of the dump.
var perNamespace = []evidence.Type{
	evidence.Events.Type, evidence.ReplicationControllers.Type, evidence.Services.Type,
	evidence.DaemonSets.Type, evidence.Deployments.Type, evidence.ReplicaSets.Type, evidence.Pods.Type,
}

// Sink takes what a dump holds.
type Sink interface {
	objects.Sink
	// Complete says that every object of a type in a namespace, or in all of them when
	// that is empty, has been given. Only then does a missing one not exist.
	Complete(t evidence.Type, namespace string)
	Log(of sink.LogKey, lines []evidence.LogLine)
}

// Summary is what a text held.
type Summary struct {
	objects.Summary
	// Dump is set when the text had a dump's logs, or its run of lists.
	Dump bool
}

// Read reads a dump, or one of its logs.txt. Plain JSON or YAML reads as it does with objects.Read.
func Read(input objects.Input, dst Sink) (Summary, error) {
	var all Summary
	text := &splitter{in: bufio.NewReaderSize(input.Text, 64<<10), line: cmp.Or(input.Line, 1), atStart: true}
	for {
		input.Text, input.Line = text, text.line
		part, err := objects.Read(input, dst)
		all.Objects, all.Lists = all.Objects+part.Objects, append(all.Lists, part.Lists...)
		all.Stray, all.Unread = all.Stray+part.Stray, cmp.Or(all.Unread, part.Unread)
		if err != nil {
			return all, err
		}
		if text.log == nil {
			all.Dump = markComplete(all.Lists, dst) || all.Dump
			if endsEarly(all.Lists) {
				dst.Limit(evidence.Limit{What: "the rest of the dump in " + input.Name, Why: "the dump ends before the pods of its last namespace", HidesPods: true})
			}
			return all, nil
		}
		all.Dump = true
		if err := text.readLog(input.Name, dst); err != nil {
			return all, err
		}
	}
}

// markComplete trusts lists to be unfiltered only where they come in the dump's own order.
func markComplete(lists []objects.List, dst Sink) (found bool) {
	for i := range len(lists) - len(perNamespace) + 1 {
		run := lists[i : i+len(perNamespace)]
		if !slices.EqualFunc(run, perNamespace, declares) {
			continue
		}
		found = true
		if i > 0 && lists[i-1].Declared == evidence.Nodes.Type && !lists[i-1].Partial {
			dst.Complete(evidence.Nodes.Type, "")
		}
		var namespace string
		for _, l := range run {
			namespace = cmp.Or(l.Namespace, namespace)
		}
		for _, l := range run {
			if namespace != "" && l.Only(l.Declared, namespace) {
				dst.Complete(l.Declared, namespace)
			}
		}
	}
	return found
}

// endsEarly reports whether a dump's last namespace has only its first lists.
func endsEarly(lists []objects.List) bool {
	for n := 1; n < min(len(perNamespace), len(lists)); n++ {
		before := lists[len(lists)-n-1].Declared
		if (before == evidence.Pods.Type || before == evidence.Nodes.Type) && slices.EqualFunc(lists[len(lists)-n:], perNamespace[:n], declares) {
			return true
		}
	}
	return false
}

func declares(l objects.List, t evidence.Type) bool { return l.Declared == t }

// splitter passes text on until a log starts, and then acts as if it had ended.
type splitter struct {
	in      *bufio.Reader
	rest    []byte
	line    int
	atStart bool
	// log is set while a log is next.
	log *sink.LogKey
}

// next returns a line, or a piece of a long one, and whether that starts the line.
func (s *splitter) next() (piece []byte, starts bool, err error) {
	piece, err = s.in.ReadSlice('\n')
	starts, s.atStart = s.atStart, err == nil
	if err == nil {
		s.line++
	}
	if len(piece) > 0 && (errors.Is(err, bufio.ErrBufferFull) || errors.Is(err, io.EOF)) {
		err = nil
	}
	return piece, starts, err
}

func (s *splitter) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(s.rest) == 0 {
			if s.log != nil {
				return n, io.EOF
			}
			piece, starts, err := s.next()
			if err != nil {
				return n, err
			}
			if starts && s.startsLog(piece) {
				continue
			}
			s.rest = piece
		}
		copied := copy(p[n:], s.rest)
		n, s.rest = n+copied, s.rest[copied:]
	}
	return n, nil
}

func (s *splitter) startsLog(line []byte) bool {
	// Indented, the mark may be part of a YAML string.
	if !bytes.HasPrefix(line, []byte(startMark)) {
		return false
	}
	m := startLine.FindSubmatch(line)
	if m != nil {
		s.log = &sink.LogKey{Container: string(m[1]), Namespace: string(m[2]), Pod: string(m[3])}
	}
	return m != nil
}

func (s *splitter) readLog(file string, dst Sink) error {
	of := *s.log
	s.log = nil
	end := []byte("==== END logs for container " + of.Container + " of pod " + of.Namespace + "/" + of.Pod + " ====")
	var tail sink.Tail
	for {
		piece, starts, err := s.next()
		cut := errors.Is(err, io.EOF)
		if err != nil && !cut {
			return err
		}
		// The middle of a log would pass for a crash's last words, so one with no end is dropped.
		if cut || starts && s.startsLog(piece) {
			dst.Limit(evidence.Limit{What: "the log of " + of.Container + " in pod " + of.Namespace + "/" + of.Pod, Why: "the log is cut short in " + file, HidesPods: true})
			return nil
		}
		// The mark follows the last line directly when that has no newline.
		line, _, ended := bytes.Cut(piece, end)
		if starts && len(line) > 0 {
			tail.Add(line)
		}
		if ended {
			if lines, ok := tail.Lines(); ok {
				dst.Log(of, lines)
			}
			return nil
		}
	}
}
