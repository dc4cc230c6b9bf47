package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/charmbracelet/x/ansi"

	"github.com/podcause/podcause/internal/evidence"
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
