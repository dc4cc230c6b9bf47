package capture

import (
	"fmt"
	"regexp"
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
