package evidence

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"strings"
	"time"
)

const (
	// FileKind identifies a snapshot file.
	FileKind = "PodcauseSnapshot"
	// FileVersion rises only when an older reader would misread the file. New
	// fields and new verbs do not raise it.
	FileVersion = 1
)

type fileHeader struct {
	Kind    string    `json:"kind"`
	Version int       `json:"version"`
	Now     time.Time `json:"now"`
	Scope   Scope     `json:"scope"`
}

// fileAnswer is an answer without its objects, whose Go type depends on the query.
type fileAnswer struct {
	Query Query `json:"query"`
	Answer
}

// Save writes the snapshot as one JSON document, with a line for each answer and
// each object so that two files can be compared. The same evidence gives the same bytes.
func (s *Snapshot) Save(w io.Writer) error {
	f := fileWriter{out: bufio.NewWriter(w)}
	f.open(fileHeader{Kind: FileKind, Version: FileVersion, Now: s.Now.UTC(), Scope: s.Scope}, "answers")
	for i, q := range s.Queries() {
		a := s.answers[q]
		a.Why = storedReason(a.Why)
		head := fileAnswer{q, a}
		f.nextLine(i)
		if len(a.Objects) == 0 {
			f.write(f.encode(head))
			continue
		}
		f.open(head, "objects")
		for j, o := range a.Objects {
			f.nextLine(j)
			f.write("  " + f.encode(o))
		}
		f.write("\n]}")
	}
	f.write("\n]}\n")
	return cmp.Or(f.err, f.out.Flush())
}

// SaveGzip is Save, compressed.
func (s *Snapshot) SaveGzip(w io.Writer) error {
	zipped := gzip.NewWriter(w)
	return cmp.Or(s.Save(zipped), zipped.Close())
}

// fileWriter keeps its first encoding error.
type fileWriter struct {
	out *bufio.Writer
	err error
}

// write needs no check, since Flush returns the first error of a bufio.Writer.
func (f *fileWriter) write(text string) { _, _ = f.out.WriteString(text) }

func (f *fileWriter) encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if f.err == nil {
		f.err = encoder.Encode(value)
	}
	return strings.TrimSpace(text.String())
}

// open writes an object's fields, and starts one more that is a list.
func (f *fileWriter) open(fields any, list string) {
	f.write(strings.TrimSuffix(f.encode(fields), "}") + `,"` + list + `":[`)
}

func (f *fileWriter) nextLine(index int) {
	if index > 0 {
		f.write(",")
	}
	f.write("\n")
}
