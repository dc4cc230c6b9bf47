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
	"github.com/podcause/podcause/internal/source/linekind"
)

const (
	// maxObjectBytes is twenty times what etcd stores by default.
	maxObjectBytes = 32 << 20
	// maxParts bounds the values in one object. Parsed, each takes some hundred bytes.
	maxParts = 200_000
	maxDepth = 200
	// maxLists is far more than a dump has, with seven for each namespace.
	maxLists = 200_000
	// maxErrors is how many broken YAML documents and items are passed over.
	maxErrors   = 100
	bufferBytes = 64 << 10
)

// Sink is the part of sink.Sink that objects go to.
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
	// Stray counts the lines that were neither JSON nor YAML.
	Stray int
	// Unread is the first line that may hide a pod: a stray one that is not prose, or the start of a value that is no object.
	Unread int
}

// Error is an error in the text, as opposed to a failure to read it.
type Error struct {
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

func errorAt(line int, format string, args ...any) error {
	return &Error{Line: line, Problem: fmt.Sprintf(format, args...)}
}

func tooLarge(line int) error {
	return errorAt(line, "one object takes more than %d MiB, which is the limit", maxObjectBytes>>20)
}

func tooMany(line int) error {
	return errorAt(line, "one object has more than %d values, which is the limit", maxParts)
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
	// firstError is the first of the errors that did not stop the reading.
	firstError error
	errorCount int
}

// Read gives the sink every object in a run of JSON values and YAML documents.
// After an error, the sink has had those that came before it, and those in YAML that could be told from it.
func Read(input Input, sink Sink) (Summary, error) {
	r := reader{Input: input, in: bufio.NewReaderSize(input.Text, bufferBytes), sink: sink, line: cmp.Or(input.Line, 1)}
	err := r.all()
	if _, inText := errors.AsType[*Error](err); err == nil || inText {
		err = cmp.Or(r.firstError, err)
	}
	return r.Summary, err
}

// deferError keeps an error for the end, so that one broken document does not cost the others.
func (r *reader) deferError(err error) error {
	if err == nil {
		return nil
	}
	r.firstError = cmp.Or(r.firstError, err)
	if r.errorCount++; r.errorCount > maxErrors {
		return err
	}
	return nil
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
			if r.doc != nil {
				r.doc.last = true
			}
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
	if c := ahead[0]; c != '{' && c != '[' && (r.doc != nil || c != ' ' && c != '\t' && c != ',') {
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

func (r *reader) stray(text []byte) {
	if r.Stray++; r.Unread == 0 && !linekind.Ignorable(string(text)) {
		r.Unread = r.line
	}
}

// skip notes a value that is not an object, and so leaves its list incomplete.
func (r *reader) skip(v value, parent *list) {
	r.Unread = cmp.Or(r.Unread, v.line)
	if parent != nil {
		parent.Partial = true
	}
}
