//go:build e2e

package browser

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "keep screenshots in this folder")

// chromium is the one browser that every test opens a tab of.
var chromium context.Context

func TestMain(m *testing.M) {
	if err := runWithChromium(m); err != nil {
		fmt.Fprintln(os.Stderr, "these tests need Chromium:", err)
		os.Exit(1)
	}
}

func runWithChromium(m *testing.M) error {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return err
	}
	profile, err := os.MkdirTemp("", "podcause-chromium")
	if err != nil {
		return err
	}
	defer os.RemoveAll(profile)
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.UserDataDir(profile), chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for _, name := range []string{"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(name, true))
	}
	// A screenshot of a whole page is cut short by a scroll bar's width.
	options = append(options, chromedp.Flag("hide-scrollbars", true))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	defer stop()
	chromium, stop = chromedp.NewContext(allocator)
	defer stop()
	if err := chromedp.Do(chromium); err != nil {
		return err
	}
	m.Run()
	return chromedp.Cancel(chromium)
}

// tab fails its test if a page asks for anything but itself, or writes to the
// console, where a violation of its policy also goes.
type tab struct {
	*testing.T
	ctx context.Context

	mu       sync.Mutex
	url      string
	loads    int
	problems []string
}

func newTab(t *testing.T) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(chromium)
	t.Cleanup(closeTab)
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	t.Cleanup(cancel)
	b := &tab{T: t, ctx: ctx}
	b.resize(1200)
	b.check(chromedp.Listen(ctx, b.observe))
	t.Cleanup(func() {
		if problems := b.takeProblems(); len(problems) > 0 {
			t.Errorf("the page was not quiet:\n%s", strings.Join(problems, "\n"))
		}
	})
	return b
}

func (b *tab) observe(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if e.Request.URL == b.url {
			b.loads++
		} else {
			b.problems = append(b.problems, "request for "+e.Request.URL)
		}
	case *log.EventEntryAdded:
		b.problems = append(b.problems, e.Entry.Text)
	case *runtime.EventConsoleAPICalled:
		b.problems = append(b.problems, "console."+string(e.Type))
	case *runtime.EventExceptionThrown:
		b.problems = append(b.problems, fmt.Sprintf("exception: %+v", e.ExceptionDetails.Exception))
	}
}

// takeProblems returns what has gone wrong since it was last called.
func (b *tab) takeProblems() []string {
	// Events come in order, so the answer to this follows all that is pending.
	eval[bool](b, "true")
	b.mu.Lock()
	defer b.mu.Unlock()
	problems := b.problems
	if b.problems = nil; b.loads == 0 {
		problems = append(problems, "not even the page's own request was seen")
	}
	return problems
}

func (b *tab) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.check(chromedp.Do(b.ctx, steps...))
}

func (b *tab) visit(url string) {
	b.Helper()
	b.mu.Lock()
	b.url = url
	b.mu.Unlock()
	b.do(chromedp.Navigate(url))
}

// open shows a page from a file, as a person who was sent it would.
func (b *tab) open(page []byte) {
	b.Helper()
	path := filepath.Join(b.TempDir(), "report.html")
	b.check(os.WriteFile(path, page, 0o600))
	b.visit("file://" + path)
}

func (b *tab) resize(width int64) { b.do(chromedp.EmulateViewport(width, 900)) }

func (b *tab) emulate(media, scheme string) {
	b.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Media: media, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	b.check(err)
}

func eval[T any](b *tab, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	b.check(err)
	return value
}

// visible is the text of each match of a selector that a reader can see.
func (b *tab) visible(selector string) []string {
	b.Helper()
	return eval[[]string](b, fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent)", selector))
}

func (b *tab) requireNoOverflow(what string) {
	b.Helper()
	if extra := eval[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); extra > 0 {
		b.Errorf("%s is %d pixels wider than the window", what, extra)
	}
	if cut := eval[[]string](b, `[...document.querySelectorAll(".link")].filter(e => {
		const box = e.getBoundingClientRect(), frame = e.closest("figure").getBoundingClientRect();
		return box.left < frame.left || box.right > frame.right;
	}).map(e => e.textContent)`); len(cut) > 0 {
		b.Errorf("%s: these lie outside their picture: %q", what, cut)
	}
}

func (b *tab) screenshot(name string) {
	b.Helper()
	if *screenshots == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	b.check(err)
	b.check(os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
}
