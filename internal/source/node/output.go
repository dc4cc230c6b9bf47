package node

import (
	"io"
	"strings"

	"github.com/podcause/podcause/internal/phrase"
)

// head keeps the start of what is written to it, and calls full when there is more.
type head struct {
	text  strings.Builder
	limit int
	full  func()
}

func (h *head) Write(p []byte) (int, error) {
	n, _ := h.text.Write(p[:min(len(p), h.limit-h.text.Len())])
	if n < len(p) {
		h.full()
		return n, io.ErrShortWrite
	}
	return n, nil
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const limit = 4 << 10
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-limit):]
	return len(p), nil
}

// lastLine is where a program that failed says why.
func lastLine(text string) string {
	text = strings.ToValidUTF8(strings.TrimSpace(text), "")
	return phrase.Clip(text[strings.LastIndexAny(text, "\r\n")+1:], 200)
}
