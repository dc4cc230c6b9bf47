// Package render writes a report in each output format. It reads nothing but the report.
package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// JSON writes any result as indented JSON that is safe to print on a terminal.
func JSON[T any](w io.Writer, value T) error { return writeJSON(w, value, "  ") }

// writeJSON writes one line when indent is empty.
func writeJSON[T any](w io.Writer, value T, indent string) error {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// The encoder escapes only the controls below a space.
	return writeEscaped(w, buf.String())
}

func writeEscaped(w io.Writer, text string) error {
	_, err := io.WriteString(w, replaceUnsafe(text, func(r rune) string {
		if r == '\n' {
			return "\n"
		}
		return fmt.Sprintf(`\u%04x`, r)
	}))
	return err
}

// YAML writes the same fields as JSON does.
func YAML[T any](w io.Writer, value T) error {
	var buf bytes.Buffer
	if err := JSON(&buf, value); err != nil {
		return err
	}
	data, err := yaml.JSONToYAML(buf.Bytes())
	if err != nil {
		return err
	}
	// YAML counts the characters that reorder text as printable.
	return writeEscaped(w, string(data))
}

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
