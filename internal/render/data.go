// Package render writes a report in each output format. It reads nothing but the report.
package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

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
