package logread

import "strings"

// line is one line of output with its wrapping taken off. A structured record
// that holds a stack trace becomes several, which share an index.
type line struct {
	message
	index    int
	level    level
	clock    clock
	indented bool
	// fields holds a structured record's addresses, paths and user as key=value.
	fields string
	// attached is set for a line that belongs to an event: its head, frames, details or usage text.
	attached bool
	flags    keywordFlags
}

// stamped reports whether a logger wrote the line, so that it starts a record.
func (l *line) stamped() bool { return l.clock != noClock || l.level != unlevelled }

// maxText bounds the work for one line.
const maxText = 4096

func parseLines(raw []string) []line {
	lines := make([]line, 0, len(raw))
	for index, s := range raw {
		for part := range strings.SplitSeq(s, "\n") {
			lines = appendLine(lines, index, stripControls(part))
		}
	}
	return lines
}

func appendLine(lines []line, index int, s string) []line {
	s, at := cutTimestamp(s)
	r, structured := parseRecord(strings.TrimSpace(s))
	if !structured {
		return appendPlain(lines, line{index: index, clock: at}, s)
	}
	if r.clock != noClock {
		at = r.clock
	}
	head := line{index: index, clock: at, level: r.level, fields: r.fields}
	for part := range strings.SplitSeq(r.text(), "\n") {
		lines = appendPlain(lines, head, stripControls(part))
		head = line{index: index}
	}
	return lines
}

func appendPlain(lines []line, l line, s string) []line {
	l.indented = strings.HasPrefix(s, " ") || strings.HasPrefix(s, "\t")
	s = strings.TrimSpace(s)
	if s == "" {
		return lines
	}
	if len(s) > maxText {
		// The reason is in the last clause as often as in the first.
		s = strings.ToValidUTF8(s[:maxText/2]+" ... "+s[len(s)-maxText/2:], "")
	}
	if strings.Contains(s, `\"`) {
		s = strings.ReplaceAll(strings.ReplaceAll(s, `\\\"`, `"`), `\"`, `"`)
	}
	l.message = newMessage(strings.ReplaceAll(s, "\t", " "))
	if l.level == unlevelled {
		l.level = findLevel(l.message)
	}
	l.flags = findKeywords(l.lower)
	return append(lines, l)
}

// stripControls removes terminal escape sequences and control characters. A
// carriage return inside a line is evidence of CRLF endings, so it is spelled out.
func stripControls(s string) string {
	s = strings.TrimRight(s, "\r")
	if !strings.ContainsFunc(s, isControl) {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == 0x1b && strings.HasPrefix(s[i+1:], "["):
			for i += 2; i < len(s) && (s[i] < '@' || s[i] > '~'); {
				i++
			}
		case c == '\r':
			b.WriteString(`\r`)
		case !isControl(rune(c)):
			b.WriteByte(c)
		}
	}
	return b.String()
}

func isControl(c rune) bool { return c < ' ' && c != '\t' || c == 0x7f }
