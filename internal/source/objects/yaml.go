package objects

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/podcause/podcause/internal/evidence"
)

// batchBytes of items are parsed together, so that in a short list one may refer to another's anchor.
const batchBytes = 256 << 10

var (
	// topKey leaves out capitals, with which describe and warnings start.
	topKey    = regexp.MustCompile(`^["']?([a-z_$][\w./-]*)["']? *:(?:[ \t]+(.*))?$`)
	separator = regexp.MustCompile(`^---(?:\s|$)`)
	elision   = regexp.MustCompile(`(?m)^[ -]*(?:\.{3,}|…|[\[(<]\.{3}[\])>]) *$`)
	yamlFault = regexp.MustCompile(`(?s)line (\d+): (.*)`)
)

// document is a YAML document that is being read.
type document struct {
	line, indent int
	keys         map[string]bool
	// head is all but the items.
	head []byte
	// held are stray lines. They are part of the document only if it goes on after them.
	held []byte

	list    *list
	inItems bool
	// dash is the indent of the items' dashes, or -1 before the first.
	dash  int
	batch []byte
	// starts has the line of each item in the batch.
	starts []int
}

func (r *reader) yamlLine(line []byte) error {
	text := bytes.TrimLeft(line, " ")
	indent, d := len(line)-len(text), r.doc
	text = bytes.TrimRight(text, " \t")
	switch {
	case len(text) == 0 || text[0] == '#' || d == nil && text[0] == '%':
		if d != nil && d.held != nil {
			d.held = append(d.held, '\n')
		} else if d != nil {
			d.add(line)
		}
		return nil
	case d != nil && indent > d.indent:
		return r.extend(line, indent, isItem(text))
	case separator.Match(text):
		return r.endDocument()
	case isItem(text):
		if d == nil {
			r.doc = &document{line: r.line, indent: indent, list: &list{line: r.line}, inItems: true, dash: -1}
		}
		return r.extend(line, indent, true)
	}
	if key := topKey.FindSubmatch(text); key != nil && string(key[1]) != "error" && string(key[1]) != "warning" {
		return r.field(line, indent, string(key[1]), len(key[2]) == 0 || key[2][0] == '#')
	}
	if !elision.Match(text) {
		r.stray()
	}
	if d != nil {
		d.held = append(append(d.held, line...), '\n')
		if len(d.held) > maxObjectBytes {
			return r.endDocument()
		}
	}
	return nil
}

func isItem(text []byte) bool { return text[0] == '-' && (len(text) == 1 || text[1] == ' ') }

// field takes a top-level key. One that comes again starts a document, since
// people join outputs with no separator.
func (r *reader) field(line []byte, indent int, key string, opens bool) error {
	if d := r.doc; d != nil && (d.keys == nil || d.keys[key] || indent < d.indent) {
		if err := r.endDocument(); err != nil {
			return err
		}
	}
	if r.doc == nil {
		r.doc = &document{line: r.line, indent: indent, keys: map[string]bool{}}
	}
	d := r.doc
	d.keys[key] = true
	d.resume()
	if err := r.flushItems(d); err != nil {
		return err
	}
	d.inItems = false
	d.add(line)
	if key == "items" && opens {
		d.list, d.inItems, d.dash = &list{line: d.line}, true, -1
		// A fault in these first fields is reported when the document ends.
		if h, err := fromYAML(d.head, d.line).header(); err == nil {
			d.list.Declared = h.itemType()
		}
	}
	return r.checkSize(d)
}

// extend takes a line that belongs to the last top-level key.
func (r *reader) extend(line []byte, indent int, dashed bool) error {
	d := r.doc
	d.resume()
	switch {
	case !d.inItems:
	case d.dash < 0 && !dashed:
		d.list, d.inItems = nil, false
	case dashed && (d.dash < 0 || d.dash == indent):
		if len(d.batch) > batchBytes {
			if err := r.flushItems(d); err != nil {
				return err
			}
		}
		d.dash, d.starts = indent, append(d.starts, r.line)
	}
	d.add(line)
	return r.checkSize(d)
}

func (r *reader) checkSize(d *document) error {
	if max(len(d.head), len(d.batch)) > maxObjectBytes {
		return tooLarge(r.line)
	}
	return nil
}

func (d *document) add(line []byte) {
	if d.inItems && len(d.starts) > 0 {
		d.batch = append(append(d.batch, line...), '\n')
	} else {
		d.head = append(append(d.head, line...), '\n')
	}
}

func (d *document) resume() {
	if d.held != nil {
		d.add(d.held[:len(d.held)-1])
		d.held = nil
	}
}

func (r *reader) flushItems(d *document) error {
	if len(d.starts) == 0 {
		return nil
	}
	batch, starts := r.parseYAML(d.batch, d.starts[0]), d.starts
	d.batch, d.starts = d.batch[:0], nil
	var items []json.RawMessage
	if err := batch.decode(&items); err != nil {
		return err
	}
	for i, item := range items {
		if err := r.value(value{json: item, line: starts[min(i, len(starts)-1)]}, d.list, nil); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) endDocument() error {
	d := r.doc
	if d == nil {
		return nil
	}
	r.doc = nil
	if err := r.flushItems(d); err != nil {
		return err
	}
	if d.keys == nil {
		return r.closeList(d.list, header{})
	}
	// kubectl prints a list's kind after its items. Nothing else shows that YAML was cut.
	if d.list != nil && d.keys["apiVersion"] && !d.keys["kind"] {
		d.list.cut = true
	}
	return r.value(r.parseYAML(d.head, d.line), nil, d.list)
}

// parseYAML passes over the dots that people put in place of lines, unless they are part of a string.
func (r *reader) parseYAML(text []byte, line int) value {
	v := fromYAML(text, line)
	if v.err == nil && !bytes.Contains(text, []byte("\n...")) {
		return v
	}
	dots := elision.FindIndex(text)
	if dots == nil {
		return v
	}
	r.sink.Limit(evidence.Limit{
		What: fmt.Sprintf("what was left out of %s at line %d", r.Name, line+bytes.Count(text[:dots[0]], []byte("\n"))),
		Why:  "dots stand in its place",
	})
	return fromYAML(elision.ReplaceAll(text, nil), line)
}

func fromYAML(text []byte, line int) value {
	converted, err := yaml.YAMLToJSON(text)
	if err == nil {
		return value{json: converted, line: line}
	}
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if m := yamlFault.FindStringSubmatch(problem); m != nil {
		within, _ := strconv.Atoi(m[1])
		line, problem = line+cmp.Or(within, 1)-1, m[2]
	}
	return value{err: faultAt(line, "expected YAML as `kubectl get -o yaml` prints it: %.200s", problem)}
}
