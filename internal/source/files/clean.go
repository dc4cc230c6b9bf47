package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/linekind"
)

const noBreakSpace = "\u00a0"

// cleaner undoes, line by line, what terminals, Windows and web pages do to text.
type cleaner struct {
	in   *bufio.Reader
	rest []byte
	err  error
}

func cleaned(in *bufio.Reader) io.Reader {
	return &cleaner{in: bufio.NewReaderSize(evidence.AsUTF8(in), 64<<10)}
}

func (c *cleaner) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(c.rest) == 0 {
			if c.err != nil {
				return n, c.err
			}
			if c.rest, c.err = c.in.ReadSlice('\n'); errors.Is(c.err, bufio.ErrBufferFull) {
				c.err = nil
			}
			c.rest = cleanLine(c.rest)
		}
		copied := copy(p[n:], c.rest)
		n, c.rest = n+copied, c.rest[copied:]
	}
	return n, nil
}

func cleanLine(line []byte) []byte {
	// Files that were joined have a byte-order mark each.
	line = bytes.TrimPrefix(line, []byte("\uFEFF"))
	if bytes.IndexByte(line, ansi.ESC) >= 0 {
		line = []byte(ansi.Strip(string(line)))
	}
	if bytes.IndexByte(line, '\r') >= 0 {
		if body, ended := bytes.CutSuffix(line, []byte("\n")); ended {
			line = append(bytes.TrimRight(body, "\r"), '\n')
		}
		line = bytes.ReplaceAll(line, []byte("\r"), []byte("\n"))
	}
	if bytes.Contains(line, []byte(noBreakSpace)) {
		line = bytes.ReplaceAll(line, []byte(noBreakSpace), []byte(" "))
	}
	return line
}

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
