package cli

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/render"
)

const eraseLine = "\r\x1b[K"

// progressLine says what a slow run is waiting for. It is first drawn after one
// tick, so that a quick run shows nothing.
type progressLine struct {
	doing atomic.Pointer[string]
	// erase removes the line for good. It must come before any other output.
	erase func()
}

func startProgress(w io.Writer, s screen, tick time.Duration) *progressLine {
	p := &progressLine{erase: func() {}}
	p.doing.Store(new("connecting"))
	if !s.live {
		return p
	}
	stop := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		ticker := time.NewTicker(tick)
		defer ticker.Stop()
		for ticks := time.Duration(0); ; {
			select {
			case <-ticker.C:
				ticks++
				line := []rune(fmt.Sprintf("%s: %s", ticks*tick, *p.doing.Load()))
				// A line that wraps could not be erased.
				fmt.Fprint(w, eraseLine, string(line[:min(len(line), s.width-1)]))
			case <-stop:
				if ticks > 0 {
					fmt.Fprint(w, eraseLine)
				}
				return
			}
		}
	})
	p.erase = sync.OnceFunc(func() {
		close(stop)
		drawing.Wait()
	})
	return p
}

func (p *progressLine) update(step investigate.Progress) {
	doing, count := "reading "+render.Plain(step.Queries[0].Subject()), len(step.Queries)
	// Captures take seconds, so they are what the rest of their batch waits for.
	captures := slices.DeleteFunc(slices.Clone(step.Queries), func(q evidence.Query) bool { return q.Verb != evidence.CaptureNode })
	if len(captures) > 0 {
		doing, count = "capturing node "+render.Plain(captures[0].Node), len(captures)
	}
	if more := count - 1; more > 0 {
		doing += fmt.Sprintf(" and %d more", more)
	}
	p.doing.Store(&doing)
}
