package paste

import (
	"bufio"
	"errors"
	"strings"
)

// longestLine holds a list of some hundred pods as JSON on one line.
const longestLine = 8 << 20

// line is a line of a text, without its end.
type line struct {
	text   string
	number int
	// cut is set when the line was longer than longestLine.
	cut bool
}

// readLine returns what there is of a line even when it fails.
func readLine(in *bufio.Reader, number int) (line, error) {
	l := line{number: number}
	var text strings.Builder
	err := bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		var piece []byte
		piece, err = in.ReadSlice('\n')
		if l.cut = text.Len() >= longestLine; !l.cut {
			text.Write(piece)
		}
	}
	if l.text = strings.TrimSuffix(text.String(), "\n"); !isASCII(l.text) {
		l.text = oddSpaces.Replace(l.text)
	}
	return l, err
}
