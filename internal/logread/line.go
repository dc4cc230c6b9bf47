package logread

import (
	"strings"
)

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

// level is the severity that the program gave a line.
type level int

const (
	unlevelled level = iota
	levelInfo
	levelWarn
	levelError
	levelFatal
)

func levelNamed(lower string) level {
	switch lower {
	case "trace", "debug", "dbg", "dbug", "debu", "info", "inf", "information", "notice", "note", "log", "system",
		"verbose", "fine", "hint", "detail", "statement":
		return levelInfo
	case "warn", "warning", "wrn", "warnung", "deprecated", "avertissement", "advertencia", "aviso", "警告", "предупреждение":
		return levelWarn
	case "error", "err", "erro", "eror", "fail", "severe", "fehler", "erreur", "errore", "错误", "エラー", "ошибка":
		return levelError
	case "fatal", "fata", "ftl", "crit", "critical", "emerg", "emergency", "alert", "panic", "dpanic", "schwerwiegend", "致命错误":
		return levelFatal
	}
	return unlevelled
}

// findLevel looks for a level among the first few words. It must be set off by
// capitals, brackets or a colon, or "no error found" would have one.
func findLevel(m message) level {
	const reach = 6
	prose := 0
	for n, i := 0, 0; n < reach && prose < 2 && i < len(m.text); n++ {
		for i < len(m.text) && isLevelBoundary(m.text[i]) {
			i++
		}
		start := i
		for i < len(m.text) && !isLevelBoundary(m.text[i]) {
			i++
		}
		word, text := m.lower[start:i], m.text[start:i]
		var before, after byte = ' ', ' '
		if start > 0 {
			before = m.text[start-1]
		}
		if i < len(m.text) {
			after = m.text[i]
		}
		found := levelNamed(word)
		if strings.HasSuffix(text, "Warning") && after == ':' {
			return levelWarn
		}
		switch {
		case found == unlevelled:
			if after == ' ' && madeOf(word, "") && isLetter(word[0]) {
				prose++
			}
		case len(word) > 1 && (isUpper(text[1]) || text[0] >= 0x80), before == '[' && after == ']', strings.HasPrefix(strings.TrimPrefix(m.text[i:], " "), ":") && prose == 0,
			start == 0 && (word == "fatal" || word == "warning" || word == "warn" || word == "info" || word == "debug"),
			m.starts("php ") && start == len("php "):
			return found
		}
	}
	return unlevelled
}

func isLevelBoundary(c byte) bool { return strings.IndexByte(" []:|<>()!,", c) >= 0 }
