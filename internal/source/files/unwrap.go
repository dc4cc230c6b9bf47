package files

import (
	"bytes"
	"regexp"
	"unicode/utf8"

	"github.com/podcause/podcause/internal/source/linekind"
)

// The widths at which terminals and mail programs wrap lines.
const (
	narrowest = 60
	widest    = 250
)

// ownStart matches a line that is not the rest of the one above it.
var ownStart = regexp.MustCompile(`^(?:  |(?:apiVersion|kind|metadata|spec|status|items|[A-Z][\w-]*(?: [A-Z]\w*)*):(?: |$)|- \w+:|---$|[$#] |` + "```)")

// unwrap joins the lines that may have been wrapped at the text's greatest width. It returns nil if there are none.
func unwrap(text []byte) []byte {
	width := 0
	for line := range bytes.Lines(text) {
		width = max(width, utf8.RuneCount(bytes.TrimSuffix(line, []byte("\n"))))
	}
	if width < narrowest || width > widest {
		return nil
	}
	out, above, joined := make([]byte, 0, len(text)), 0, false
	for line := range bytes.Lines(text) {
		body := bytes.TrimSuffix(line, []byte("\n"))
		word, _, _ := bytes.Cut(body, []byte(" "))
		// The line above was full, or had no room for this one's first word.
		full := above == width || len(word) > 0 && above > 0 && above+1+utf8.RuneCount(word) > width
		if full && len(body) > 0 && !ownStart.Match(body) && !linekind.ShowsPod(string(body)) {
			if out, joined = out[:len(out)-1], true; above < width && out[len(out)-1] != ' ' {
				out = append(out, ' ')
			}
		}
		out, above = append(out, line...), utf8.RuneCount(body)
	}
	if !joined {
		return nil
	}
	return out
}
