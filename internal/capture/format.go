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

// escape makes one field of any text, with mountinfo's octal escapes. The result
// is also safe between single quotes in sh.
func escape(word string) string {
	if word == "" {
		return emptyWord
	}
	var b strings.Builder
	for _, c := range []byte(word) {
		if c <= ' ' || c == '\\' || c == '\'' || c == 0x7f {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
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
	var b strings.Builder
	for i := 0; i < len(field); i++ {
		if field[i] == '\\' && i+4 <= len(field) {
			if c, err := strconv.ParseUint(field[i+1:i+4], 8, 8); err == nil {
				b.WriteByte(byte(c))
				i += 3
				continue
			}
		}
		b.WriteByte(field[i])
	}
	return b.String()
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
