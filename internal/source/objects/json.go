package objects

import (
	"bytes"
	"errors"
	"io"
	"regexp"
)

const oldDump = `this is the dump of a 2019 kubectl, with "Items" and no "kind" or "metadata", which cannot be read; ` +
	"make it again with a current kubectl, or use `kubectl get pods -A -o yaml`"

// itemsKey matches the end of an object's text when the value of its items comes next.
var itemsKey = regexp.MustCompile(`(?:^|[\s,{])"?([iI])tems"?\s*:\s*$`)

// next returns the next byte of a value that began on a line.
func (r *reader) next(began int) (byte, error) {
	c, err := r.in.ReadByte()
	if c == '\n' {
		r.line++
	}
	if errors.Is(err, io.EOF) {
		return 0, errorAt(r.line, "the JSON is cut short; expected the end of what opens on line %d", began)
	}
	return c, err
}

// nextMark skips space and commas.
func (r *reader) nextMark(began int) (byte, error) {
	for {
		if c, err := r.next(began); err != nil || c > ' ' && c != ',' {
			return c, err
		}
	}
}

func (r *reader) jsonValue() error {
	c, err := r.nextMark(r.line)
	switch {
	case err != nil:
		return err
	case c == '{':
		return r.jsonObject(nil, 0)
	}
	l := &list{line: r.line}
	if err := r.jsonItems(l, 0); err != nil {
		return err
	}
	return r.closeList(l, header{})
}

// jsonItems reads an array of objects, from after its opening bracket.
func (r *reader) jsonItems(l *list, depth int) error {
	began := r.line
	if depth > maxDepth {
		return tooDeep(began)
	}
	for {
		c, err := r.nextMark(began)
		switch {
		case err != nil, c == ']':
			return err
		case c == '{':
			err = r.jsonObject(l, depth+1)
		case c == '[':
			err = r.jsonItems(l, depth+1)
		default:
			err = errorAt(r.line, "expected an object or the end of the list, and found %q", c)
		}
		if err != nil {
			return err
		}
	}
}

func tooDeep(line int) error {
	return errorAt(line, "values nest more than %d deep, which is the limit", maxDepth)
}

// jsonObject finds the end of an object, from after its opening brace, and leaves
// the checking to the decoder. Its items are read one by one, and are left out of its text.
func (r *reader) jsonObject(parent *list, depth int) error {
	began, text := r.line, append(make([]byte, 0, 512), '{')
	var own *list
	for open, parts := 1, 0; open > 0; {
		c, err := r.next(began)
		if c == ',' || c == '{' {
			parts++
		}
		switch {
		case err != nil:
			return err
		case parts > maxParts:
			return tooMany(began)
		case len(text) > maxObjectBytes:
			return tooLarge(began)
		case depth+open > maxDepth:
			return tooDeep(r.line)
		// Indentation is half of kubectl's output, and the decoder is slow to pass it.
		case c == ' ' && text[len(text)-1] == '\n':
			continue
		case c == '"':
			if text, err = r.jsonString(append(text, c), began); err != nil {
				return err
			}
			continue
		case c == '[' && open == 1 && own == nil && itemsKey.Match(lastKey(text)):
			if own, err = r.itemsOf(text, began, depth); err != nil {
				return err
			}
			text = append(text, "[]"...)
			continue
		case c == '{' || c == '[':
			open++
		case c == '}' || c == ']':
			open--
		}
		text = append(text, c)
	}
	return r.value(r.jsonOf(text, began), parent, own)
}

// lastKey is enough of the end of an object's text to hold the key of its items.
func lastKey(text []byte) []byte { return text[max(0, len(text)-32):] }

// itemsOf reads an object's items, whose array has just opened.
func (r *reader) itemsOf(text []byte, began, depth int) (*list, error) {
	if itemsKey.FindSubmatch(lastKey(text))[1][0] == 'I' {
		return nil, errorAt(r.line, "%s", oldDump)
	}
	own := &list{line: began}
	// An error in these first fields is reported when the whole object is decoded.
	if h, err := r.jsonOf(append(bytes.Clone(text), "[]}"...), began).header(); err == nil {
		own.Declared = h.itemType()
	}
	return own, r.jsonItems(own, depth+1)
}

func (r *reader) jsonString(text []byte, began int) ([]byte, error) {
	for escaped := false; len(text) <= maxObjectBytes; {
		c, err := r.next(began)
		if err != nil {
			return nil, err
		}
		text = append(text, c)
		switch {
		case escaped:
			escaped = false
		case c == '\\':
			escaped = true
		case c == '"':
			return text, nil
		case c == '\n':
			return nil, errorAt(r.line-1, "expected a closing quote; the JSON is cut short here, or a terminal wrapped the line")
		}
	}
	return nil, tooLarge(began)
}

func (r *reader) jsonOf(text []byte, line int) value {
	if r.flow {
		return fromYAML(text, line)
	}
	return value{json: text, line: line}
}
