//go:build e2e

package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/podcause/podcause/report"
)

func (b *tab) choose(filter, value string) {
	b.Helper()
	if !eval[bool](b, fmt.Sprintf(`{
		const select = document.getElementById(%q);
		select.value = %q;
		select.dispatchEvent(new Event("change", {bubbles: true}));
		select.selectedIndex >= 0
	}`, filter, value)) {
		b.Fatalf("the %s filter does not offer %q", filter, value)
	}
}

// clipboard pastes into a field, since reading the clipboard takes a permission.
func (b *tab) clipboard() string {
	b.Helper()
	eval[bool](b, `document.body.appendChild(document.createElement("textarea")).focus(), true`)
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Commands: []string{"paste"}})
	b.check(err)
	return eval[string](b, `{ const field = document.activeElement; field.remove(); field.value }`)
}

func commandsOf(r *report.Report) (commands []string) {
	for _, in := range r.Incidents {
		for _, step := range in.Fix {
			if step.Command != "" {
				commands = append(commands, step.Command)
			}
		}
	}
	return commands
}

func TestFilters(t *testing.T) {
	page, r := diagnosis(t, "demo")
	b := newTab(t)
	b.open(page)
	first, last := r.Incidents[0], r.Incidents[len(r.Incidents)-1]
	for _, namespace := range []string{"", first.Affected[0].Namespace, last.Affected[0].Namespace} {
		for _, cause := range []report.Cause{"", first.Cause, last.Cause} {
			var want []string
			for _, in := range r.Incidents {
				touches := in.Culprit.Namespace == namespace || slices.ContainsFunc(in.Affected, func(a report.Affected) bool { return a.Namespace == namespace })
				if (namespace == "" || touches) && (cause == "" || in.Cause == cause) {
					want = append(want, "incident-"+in.ID)
				}
			}
			b.choose("namespace", namespace)
			b.choose("cause", string(cause))
			got := eval[[]string](b, `[...document.querySelectorAll(".incident")].filter(e => e.checkVisibility()).map(e => e.id)`)
			if !slices.Equal(got, want) || (len(b.visible("#no-match")) == 1) != (len(want) == 0) {
				t.Errorf("namespace %q and cause %q show %v, want %v", namespace, cause, got, want)
			}
		}
	}
}

func TestKeyboard(t *testing.T) {
	page, r := diagnosis(t, "demo")
	b := newTab(t)
	b.open(page)
	b.do(chromedp.Focus(chromedp.CSS("#namespace")), chromedp.KeyEvent(kb.Tab+kb.ArrowDown))
	if shown := len(b.visible(".incident")); shown == 0 || shown == len(r.Incidents) {
		t.Errorf("choosing a cause shows %d incidents", shown)
	}
	b.do(chromedp.KeyEvent(kb.Tab + kb.Enter + kb.Tab + kb.Enter))
	if shown, open := len(b.visible(".incident")), len(b.visible(".body")); shown != len(r.Incidents) || open != 0 {
		t.Errorf("Clear and Collapse leave %d shown and %d open", shown, open)
	}
	b.do(chromedp.KeyEvent(kb.Tab+kb.Enter), chromedp.Focus(chromedp.CSS(".incident a")), chromedp.KeyEvent(kb.Enter))
	if len(b.visible(".body")) != 1 || len(b.visible("#cause-"+string(r.Incidents[0].Cause))) != 1 {
		t.Error("the first incident and its explanation do not open")
	}
}

func TestCopy(t *testing.T) {
	page, r := diagnosis(t, "demo")
	commands := commandsOf(r)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) }))
	defer server.Close()
	b := newTab(t)
	copies := func(i int) {
		t.Helper()
		button := fmt.Sprintf(`document.querySelectorAll(".copy")[%d]`, i)
		b.do(chromedp.Click(chromedp.JSPath(button)))
		_, err := chromedp.Run(b.ctx, chromedp.Poll[bool](button+`.textContent === "Copied"`))
		b.check(err)
		if !eval[bool](b, "document.activeElement === "+button) {
			t.Error("the button lost the focus")
		}
		if got := b.clipboard(); got != commands[i] {
			t.Errorf("copied %q, want %q", got, commands[i])
		}
	}
	b.open(page)
	if shown := b.visible(".fix .command:has(.copy) code"); !slices.Equal(shown, commands) {
		t.Fatalf("the commands are %q, want %q", shown, commands)
	}
	copies(0)
	b.visit(server.URL + "/")
	copies(1)
	// Loopback counts as secure. Any other host has no clipboard over plain HTTP.
	eval[bool](b, "delete Navigator.prototype.clipboard")
	copies(2)
}

func TestColoursAndWidths(t *testing.T) {
	b := newTab(t)
	b.open(podcause(t, "demo", "-o", "html"))
	brightness := func(property string) int {
		return eval[int](b, fmt.Sprintf(`Number(getComputedStyle(document.body).%s.match(/\d+/)[0])`, property))
	}
	for _, look := range []struct {
		name, media, scheme string
		width               int64
		dark                bool
	}{
		{"light", "screen", "light", 1200, false},
		{"dark", "screen", "dark", 1200, true},
		{"narrow", "screen", "light", 360, false},
		{"print", "print", "dark", 720, false},
	} {
		b.resize(look.width)
		b.emulate(look.media, look.scheme)
		if paper, ink := brightness("backgroundColor"), brightness("color"); paper < 64 != look.dark || ink > 192 != look.dark {
			t.Errorf("%s: ink of %d on paper of %d", look.name, ink, paper)
		}
		if buttons := len(b.visible("button")); (buttons == 0) != (look.media == "print") {
			t.Errorf("%s: %d buttons", look.name, buttons)
		}
		b.requireNoOverflow(look.name)
		b.screenshot(look.name)
	}
}

func TestWithoutJavaScript(t *testing.T) {
	page, r := diagnosis(t, "demo")
	b := newTab(t)
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.check(err)
	b.open(page)
	if shown := b.visible(".fix code"); !slices.Equal(shown, commandsOf(r)) {
		t.Errorf("the commands shown are %q", shown)
	}
	if dead := b.visible("button, select"); len(dead) > 0 {
		t.Errorf("controls that cannot work are shown: %q", dead)
	}
}
