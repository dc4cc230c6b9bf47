package capture

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// version is the newest format that Parse reads. A capture is a header line,
// lines of a tag and its data, and an end line that counts them.
const version = 1

const endMark = "podcause-capture end "

var header = regexp.MustCompile(`(?m)^\x{FEFF}?podcause-capture (\d{1,6})[ \r]*$`)

// Looks reports whether text holds a capture, perhaps after a login banner or other noise.
func Looks(text string) bool {
	text = decode(text)
	return strings.Contains(text, "podcause-capture ") && header.MatchString(text)
}

// decode undoes the UTF-16 that Windows PowerShell's > writes.
func decode(text string) string {
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		if decoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().String(text); err == nil {
			return decoded
		}
	}
	return text
}

var (
	unsafeByte  = regexp.MustCompile(`[\x00-\x20\\'\x7f]`)
	octalEscape = regexp.MustCompile(`\\[0-3][0-7]{2}`)
)

// escape makes one field of any text, with mountinfo's octal escapes. The result
// is also safe between single quotes in sh.
func escape(word string) string {
	if word == "" {
		return emptyWord
	}
	return unsafeByte.ReplaceAllStringFunc(word, func(c string) string { return fmt.Sprintf(`\%03o`, c[0]) })
}

// emptyWord stands for an empty argument. No real one can hold a NUL.
const emptyWord = `\000`

func unescape(field string) string {
	if field == emptyWord {
		return ""
	}
	if !strings.Contains(field, `\`) {
		return field
	}
	return octalEscape.ReplaceAllStringFunc(field, func(escaped string) string {
		c, _ := strconv.ParseUint(escaped[1:], 8, 8)
		return string([]byte{byte(c)})
	})
}

// fields splits at spaces alone: Unicode's other spaces are not escaped.
func fields(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ' ' })
}

func words(text string) []string {
	all := fields(text)
	for i, field := range all {
		all[i] = unescape(field)
	}
	return all
}

// number cuts a leading number, which is never negative, off text.
func number(text string) (n int, rest string, ok bool) {
	first, rest, _ := strings.Cut(text, " ")
	parsed, err := strconv.ParseUint(first, 10, 31)
	return int(parsed), rest, err == nil
}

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
