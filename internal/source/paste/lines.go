package paste

import (
	"bufio"
	"errors"
	"io"
	"iter"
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

// linesOf reads a text a line at a time. After the last it sets *failure to the reader's error, if that had one.
func linesOf(text io.Reader, failure *error) iter.Seq[line] {
	return func(yield func(line) bool) {
		in := bufio.NewReader(text)
		for number := 1; ; number++ {
			piece, err := in.ReadSlice('\n')
			l := line{text: string(piece), number: number}
			if errors.Is(err, bufio.ErrBufferFull) {
				var long strings.Builder
				for long.Write(piece); errors.Is(err, bufio.ErrBufferFull); {
					if piece, err = in.ReadSlice('\n'); long.Len() < longestLine {
						long.Write(piece)
					} else {
						l.cut = true
					}
				}
				l.text = long.String()
			}
			if l.text = strings.TrimSuffix(l.text, "\n"); !isASCII(l.text) {
				l.text = oddSpaces.Replace(l.text)
			}
			if !yield(l) || err != nil {
				if !errors.Is(err, io.EOF) {
					*failure = err
				}
				return
			}
		}
	}
}
