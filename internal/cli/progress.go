package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/login"
	"github.com/podcause/podcause/internal/render"
)

const eraseLine = "\r\x1b[K"

// progressLine says what a slow run is waiting for. It is first drawn after one
// tick, so that a quick run shows nothing.
type progressLine struct {
	doing atomic.Pointer[string]
	// erase removes the line for good. It must come before any other output.
	erase func()

	out io.Writer
	mu  sync.Mutex
	// hidden keeps the line off a terminal on which a credential plugin may prompt.
	shown, hidden bool
}

// startProgress returns a context whose requests make the line give way to a login.
func startProgress(ctx context.Context, w io.Writer, s screen, tick time.Duration) (context.Context, *progressLine) {
	p := &progressLine{erase: func() {}, out: w}
	p.doing.Store(new("connecting"))
	if !s.live {
		return ctx, p
	}
	stop := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		ticker := time.NewTicker(tick)
		defer ticker.Stop()
		for ticks := time.Duration(0); ; {
			select {
			case <-ticker.C:
				line := []rune(fmt.Sprintf("%s: %s", (ticks+1)*tick, *p.doing.Load()))
				// A line that wraps could not be erased.
				if p.draw(string(line[:min(len(line), s.width-1)])) {
					ticks++
				}
			case <-stop:
				p.hide(true)
				return
			}
		}
	})
	p.erase = sync.OnceFunc(func() {
		close(stop)
		drawing.Wait()
	})
	return login.Observe(ctx, func() { p.hide(true) }, func() { p.hide(false) }), p
}

// draw reports whether it could show the line.
func (p *progressLine) draw(line string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.hidden {
		fmt.Fprint(p.out, eraseLine, line)
		p.shown = true
	}
	return !p.hidden
}

// hide takes the line off the screen, or lets the next tick bring it back.
func (p *progressLine) hide(hidden bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hidden = hidden; hidden && p.shown {
		fmt.Fprint(p.out, eraseLine)
		p.shown = false
	}
}

func (p *progressLine) update(queries []evidence.Query) {
	doing, count := "reading "+render.Plain(queries[0].Subject()), len(queries)
	// Captures take seconds, so they are what the rest of their batch waits for.
	captures := slices.DeleteFunc(slices.Clone(queries), func(q evidence.Query) bool { return q.Verb != evidence.CaptureNode })
	if len(captures) > 0 {
		doing, count = "inspecting node "+render.Plain(captures[0].Node), len(captures)
	}
	if more := count - 1; more > 0 {
		doing += fmt.Sprintf(" and %d more", more)
	}
	p.doing.Store(&doing)
}
