package objects

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/podcause/podcause/internal/source/linekind"
)

// batchBytes of items are parsed together, so that in a short list one may refer to another's anchor.
const batchBytes = 256 << 10

const maxKeyBytes = 256

// maxBlanks is the longest run of blank lines and comments that is kept.
const maxBlanks = 1000

var (
	// topKey leaves out capitals, with which describe and warnings start.
	topKey    = regexp.MustCompile(`^["']?([a-z_$][\w./-]*)["']? *:(?:[ \t]+(.*))?$`)
	separator = regexp.MustCompile(`^---(?:\s|$)`)
	elision   = regexp.MustCompile(`(?m)^[ -]*(?:\.{3,}|…|[\[(<]\.{3}[\])>]) *$`)
	yamlError = regexp.MustCompile(`(?s)line (\d+): (.*)`)
)

// document is a YAML document that is being read.
type document struct {
	line, indent int
	keys         map[string]bool
	// head is all but the items.
	head []byte
	// held are stray lines. They are part of the document only if it goes on after them.
	held []byte
	// parts counts the values in the head and in the batch.
	parts int
	// blanks counts the blank lines and comments since the last value.
	blanks int
	// last is set when the text ends with this document.
	last bool

	list    *list
	inItems bool
	// dash is the indent of the items' dashes, or -1 before the first.
	dash   int
	batch  []byte
	starts []start
}

// start is where an item of the batch begins.
type start struct{ line, offset int }

func (r *reader) yamlLine(line []byte) error {
	text := bytes.TrimLeft(line, " ")
	indent, d := len(line)-len(text), r.doc
	text = bytes.TrimRight(text, " \t")
	switch {
	case len(text) == 0 || text[0] == '#' || d == nil && text[0] == '%':
		if d == nil {
			if linekind.IsElision(string(text)) {
				r.stray(text)
			}
			return nil
		}
		if d.blanks++; d.blanks > maxBlanks {
			return nil
		}
		if d.held != nil {
			d.held = append(d.held, '\n')
		} else {
			d.add(line)
		}
		return r.checkSize(d)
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
	if colon := bytes.IndexByte(text, ':'); colon > 0 && colon < maxKeyBytes {
		key := topKey.FindSubmatch(text[:min(len(text), 2*maxKeyBytes)])
		if key != nil && string(key[1]) != "error" && string(key[1]) != "warning" {
			return r.field(line, indent, string(key[1]), len(key[2]) == 0 || key[2][0] == '#')
		}
	}
	// Three dots end a YAML document.
	if string(text) != "..." && (d == nil || !elision.Match(text)) {
		r.stray(text)
	}
	if d != nil {
		d.held = append(append(d.held, line...), '\n')
		if len(d.held) > batchBytes {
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
	d.addValue(line)
	if key == "items" && opens {
		d.list, d.inItems, d.dash = &list{line: d.line}, true, -1
		// An error in these first fields is reported when the document ends.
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
		if len(d.batch) > batchBytes || d.parts > maxParts/8 {
			if err := r.flushItems(d); err != nil {
				return err
			}
		}
		d.dash, d.starts = indent, append(d.starts, start{r.line, len(d.batch)})
	}
	d.addValue(line)
	return r.checkSize(d)
}

func (r *reader) checkSize(d *document) error {
	switch {
	case max(len(d.head), len(d.batch)) > maxObjectBytes:
		return tooLarge(r.line)
	case d.parts > maxParts:
		return tooMany(r.line)
	}
	return nil
}

// addValue counts every comma as the start of a value, since it cannot tell those in strings.
func (d *document) addValue(line []byte) {
	d.add(line)
	d.parts, d.blanks = d.parts+1+bytes.Count(line, []byte(","))+bytes.Count(line, []byte("- - ")), 0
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
	text, starts := d.batch, d.starts
	d.batch, d.starts, d.parts = d.batch[:0], nil, 0
	var items []json.RawMessage
	batch := parseYAML(text, starts[0].line)
	together := batch.damage == "" && batch.decode(&items) == nil && len(items) == len(starts)
	for i, from := range starts {
		last := i == len(starts)-1
		var item value
		switch {
		case together:
			item = value{json: items[i], line: from.line}
		case last:
			item = parseItem(text[from.offset:], from.line)
		default:
			item = parseItem(text[from.offset:starts[i+1].offset], from.line)
		}
		if item.last = last && d.last; item.last {
			item.yaml = text[from.offset:]
		}
		if last && d.list.cut {
			item.damage = cutShort
		}
		err := r.value(item, d.list, nil)
		d.list.Partial = d.list.Partial || err != nil
		if err := r.deferError(err); err != nil {
			return err
		}
	}
	return nil
}

// parseItem reads one item of a list in which another may be broken.
func parseItem(text []byte, line int) value {
	v := parseYAML(text, line)
	var items []json.RawMessage
	if v.err = v.decode(&items); v.err == nil && len(items) != 1 {
		v.err = errorAt(line, "expected one item of a list")
	}
	if v.err == nil {
		v.json = items[0]
	}
	return v
}

func (r *reader) endDocument() error {
	d := r.doc
	if d == nil {
		return nil
	}
	r.doc = nil
	// kubectl prints a list's kind after its items. Nothing else shows that YAML was cut.
	if d.list != nil && d.keys["apiVersion"] && !d.keys["kind"] {
		d.list.cut = true
	}
	if err := r.flushItems(d); err != nil {
		return err
	}
	if d.keys == nil {
		return r.closeList(d.list, header{})
	}
	head := parseYAML(d.head, d.line)
	if head.last, head.yaml = d.last, d.head; head.damage != "" && d.list != nil {
		r.skip(head, d.list)
	}
	return r.deferError(r.value(head, nil, d.list))
}

// parseYAML passes over the dots that people put in place of lines, unless they are part of a string.
func parseYAML(text []byte, line int) value {
	v := fromYAML(text, line)
	if v.err == nil && hasOmission(text, v.json) {
		v.damage = commentedOut
	}
	if v.err == nil && !bytes.Contains(text, []byte("\n...")) || !elision.Match(text) {
		return v
	}
	v = fromYAML(elision.ReplaceAll(text, nil), line)
	v.damage = elided
	return v
}

// omission is a comment in place of lines.
var omission = regexp.MustCompile(`(?im)(?:^|[ \t])(#[ #\[(<-]*(?:\.{3}|…|(?:\w+ ){0,4}(?:snip|snipped|truncated|omitted|elided|trimmed|skipped|removed|redacted|cut)\b).*)$`)

// hasOmission passes over such a line in a script or a file, which is part of a string and so of the JSON.
func hasOmission(text, converted []byte) bool {
	for line := range bytes.Lines(text) {
		if bytes.IndexByte(line, '#') < 0 {
			continue
		}
		if m := omission.FindSubmatch(line); m != nil {
			// A string's escapes and folded lines differ in the two forms, and its first words do not.
			start := m[1][:len(m[1])-len(bytes.TrimLeft(m[1][1:], " #[(-.abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ…"))]
			if !bytes.Contains(converted, bytes.TrimSpace(start)) {
				return true
			}
		}
	}
	return false
}

func fromYAML(text []byte, line int) value {
	converted, err := yaml.YAMLToJSONStrict(text)
	if err == nil {
		return value{json: converted, line: line}
	}
	if converted, err = yaml.YAMLToJSON(text); err == nil {
		return value{json: converted, line: line, damage: duplicateField}
	}
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if m := yamlError.FindStringSubmatch(problem); m != nil {
		within, _ := strconv.Atoi(m[1])
		line, problem = line+cmp.Or(within, 1)-1, m[2]
	}
	return value{err: errorAt(line, "expected YAML as `kubectl get -o yaml` prints it: %.200s", problem)}
}
