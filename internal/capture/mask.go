package capture

import (
	"slices"
	"strings"
)

// Mask applies mask to the words of each command line, and to each log line and
// mount source as a list of one. Lines that it does not change stay as they were,
// and the result parses as the text did.
func Mask(text string, mask func([]string) []string) string {
	var b strings.Builder
	for line := range strings.Lines(decode(text)) {
		body := strings.TrimRight(line, "\r\n")
		b.WriteString(maskLine(body, mask))
		b.WriteString(line[len(body):])
	}
	return b.String()
}

var oneLine = strings.NewReplacer("\n", " ", "\r", " ")

func maskLine(line string, mask func([]string) []string) string {
	one := func(text string) string { return strings.Join(mask([]string{text}), " ") }
	tag, data, _ := strings.Cut(line, " ")
	switch tag {
	case "command":
		pid, command, _ := strings.Cut(data, " ")
		masked := mask(words(command))
		if slices.Equal(masked, words(command)) {
			return line
		}
		out := []string{tag, pid}
		for _, word := range masked {
			out = append(out, escape(word))
		}
		return strings.Join(out, " ")
	case "log", "kernel":
		if masked := one(data); masked != data {
			return tag + " " + oneLine.Replace(masked)
		}
	case "mount":
		before, after, _ := strings.Cut(line, " - ")
		kind, source, _ := strings.Cut(after, " ")
		if masked := one(unescape(source)); source != "" && masked != unescape(source) {
			return before + " - " + kind + " " + escape(masked)
		}
	}
	return line
}
