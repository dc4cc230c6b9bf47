package render

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unsafe reports whether a character can move a terminal's cursor, start an
// escape sequence, or reorder the text around it.
func unsafe(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029'
}

func replaceUnsafe(s string, with func(rune) string) string {
	s = strings.ToValidUTF8(s, string(utf8.RuneError))
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for _, r := range s {
		if unsafe(r) {
			out.WriteString(with(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Plain makes text from a cluster safe for a terminal: one line, with every
// control character written out.
func Plain(s string) string {
	return replaceUnsafe(s, func(r rune) string {
		if r == '\t' {
			return "  "
		}
		return strings.Trim(strconv.QuoteRuneToASCII(r), "'")
	})
}
