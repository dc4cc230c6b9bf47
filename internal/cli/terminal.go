package cli

import (
	"io"
	"os"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"

	"github.com/podcause/podcause/internal/render"
)

// defaultWidth is fixed, so that piped output is the same wherever it is made.
const defaultWidth = 80

// terminal is the one place that knows what the streams are attached to.
type terminal struct {
	in       io.Reader
	out, err io.Writer
}

// screen describes where a stream is shown.
type screen struct {
	width int
	// live is set when escape codes work there.
	live bool
}

func screenOf(w io.Writer) screen {
	s := screen{width: defaultWidth}
	f, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return s
	}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		s.width = width
	}
	if s.live = os.Getenv("TERM") != "dumb"; s.live {
		lipgloss.EnableLegacyWindowsANSI(f)
	}
	return s
}

func (s screen) renderOptions() render.Options {
	return render.Options{Width: s.width, Colour: s.live && os.Getenv("NO_COLOR") == ""}
}

// inputIsKeyboard reports whether reading standard input would wait for typing.
func (t terminal) inputIsKeyboard() bool {
	f, ok := t.in.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
