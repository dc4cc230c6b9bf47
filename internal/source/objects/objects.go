// Package objects reads what kubectl get prints as JSON or YAML. It cuts a list
// into its items as it goes, so that it never holds a long one.
package objects

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	// maxObjectBytes is twenty times what etcd stores by default.
	maxObjectBytes = 32 << 20
	maxDepth       = 200
	bufferBytes    = 64 << 10
)

// Sink is the part of finds.Sink that objects go to.
type Sink interface {
	Object(t evidence.Type, object evidence.Object, form evidence.Form)
	Limit(limit evidence.Limit)
}

// Input is a text, and what is known about it beforehand.
type Input struct {
	// Name is the file's, for limits.
	Name string
	Text io.Reader
	// Line is the number of the first line. Zero means 1.
	Line int
	// Hint is the type of objects that do not state one.
	Hint evidence.Type
}

// Summary is what a text held.
type Summary struct {
	Objects int
	Lists   []List
	// Stray counts the lines that were neither JSON nor YAML, and FirstStray is the first of them.
	Stray, FirstStray int
}

// Error is a fault in the text, as opposed to a failure to read it.
type Error struct {
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

func faultAt(line int, format string, args ...any) error {
	return &Error{Line: line, Problem: fmt.Sprintf(format, args...)}
}

func tooLarge(line int) error {
	return faultAt(line, "one object takes more than %d MiB, which is the limit", maxObjectBytes>>20)
}

type reader struct {
	Input
	Summary
	in   *bufio.Reader
	sink Sink
	// line is the number of the line that the next byte is on.
	line int
	// flow is set inside a value that is YAML in braces, as -o kyaml prints.
	flow bool
	doc  *document
}

// Read gives the sink every object in a run of JSON values and YAML documents.
// After an error, the sink has had those that came before it.
func Read(input Input, sink Sink) (Summary, error) {
	r := reader{Input: input, in: bufio.NewReaderSize(input.Text, bufferBytes), sink: sink, line: cmp.Or(input.Line, 1)}
	err := r.all()
	return r.Summary, err
}

var (
	jsonStart  = regexp.MustCompile(`^[ \t,]*(?:\[\s*)*(?:\{\s*(?:["}]|(\w+): |$)|\[\s*\])`)
	objectKeys = regexp.MustCompile(`(?m)^[ -]*(?:apiVersion: +\S+|items:|metadata:) *$|"(?:apiVersion|[iI]tems|metadata)"\s*:`)
)

// Resembles reports whether a text has the keys of Kubernetes objects, even if it does not parse.
func Resembles(text []byte) bool { return objectKeys.Match(text) }

func (r *reader) all() error {
	var line []byte
	for {
		ahead, err := r.in.Peek(256)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(ahead) == 0 {
			return r.endDocument()
		}
		if r.atJSON(ahead) {
			if err := cmp.Or(r.endDocument(), r.jsonValue()); err != nil {
				return err
			}
			continue
		}
		if line, err = r.readLine(line[:0]); err != nil {
			return err
		}
		if err := r.yamlLine(line); err != nil {
			return err
		}
		r.line++
	}
}

// atJSON leaves indented braces to an open YAML document, whose values they are.
func (r *reader) atJSON(ahead []byte) bool {
	if r.doc != nil && ahead[0] != '{' && ahead[0] != '[' {
		return false
	}
	match := jsonStart.FindSubmatch(ahead)
	r.flow = match != nil && match[1] != nil
	return match != nil
}

func (r *reader) readLine(line []byte) ([]byte, error) {
	for {
		part, err := r.in.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case len(line) > maxObjectBytes:
			return nil, tooLarge(r.line)
		case err == nil, errors.Is(err, io.EOF):
			return bytes.TrimSuffix(line, []byte("\n")), nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
}

func (r *reader) stray() {
	r.Stray++
	r.FirstStray = cmp.Or(r.FirstStray, r.line)
}
