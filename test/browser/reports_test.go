//go:build e2e

package browser

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/podcause/podcause/internal/cli"
	"github.com/podcause/podcause/internal/render"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/recording"
)

// snapshotFile writes one of the lab's recordings as a file for -f.
func snapshotFile(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name+".json")
	data, err := recording.JSON("../e2e/recordings/" + name + recording.Ext)
	if err := errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func podcause(t *testing.T, args ...string) []byte {
	t.Helper()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	var stdout, stderr bytes.Buffer
	if code := cli.Main(append([]string{"kubectl-podcause"}, args...), strings.NewReader(""), &stdout, &stderr); code == 2 {
		t.Fatalf("%v: %s", args, &stderr)
	}
	return stdout.Bytes()
}

// diagnosis is the page that a command line prints, and the report to hold it to.
func diagnosis(t *testing.T, args ...string) (page []byte, r *report.Report) {
	t.Helper()
	if err := json.Unmarshal(podcause(t, append(args, "-o", "json")...), &r); err != nil {
		t.Fatal(err)
	}
	return podcause(t, append(args, "-o", "html")...), r
}

func TestRecordingsAreDrawn(t *testing.T) {
	b := newTab(t)
	for _, name := range []string{"chain", "owners", "gone", "scheduling", "healthy"} {
		page, r := diagnosis(t, "-f", snapshotFile(t, name))
		b.resize(1200)
		b.open(page)
		if drawn := b.visible(".incident:has(figure)"); len(drawn) != len(r.Incidents) {
			t.Errorf("%s: %d of %d incidents have a picture", name, len(drawn), len(r.Incidents))
		}
		if empty := len(b.visible("#empty")) == 1; empty != (len(r.Incidents) == 0) {
			t.Errorf("%s: the empty state is shown: %t", name, empty)
		}
		for _, in := range r.Incidents {
			checkPictures(b, in)
		}
		b.requireNoOverflow(name)
		b.screenshot(name)
		b.resize(360)
		b.requireNoOverflow(name + " on a phone")
	}
}

func checkPictures(b *tab, in report.Incident) {
	b.Helper()
	texts := func(selector string) []string {
		return eval[[]string](b, fmt.Sprintf("[...document.querySelectorAll('#incident-%s %s')].map(e => e.textContent)", in.ID, selector))
	}
	if lead := in.Affected[0]; lead.Deletion != nil {
		if marked := texts("[aria-current] b"); !slices.Equal(marked, []string{string(lead.Stage)}) {
			b.Errorf("%s: %q is marked, want %s", lead.Name, marked, lead.Stage)
		}
	} else if lead.Restarts != nil {
		if runs := texts(".ended"); len(runs) != len(lead.Restarts.Runs) {
			b.Errorf("%s: the runs drawn are %q, of %v", lead.Name, runs, lead.Restarts.Runs)
		}
	}
	if hasVictims := slices.ContainsFunc(in.Affected, func(a report.Affected) bool { return a.VictimOf != nil }); hasVictims != (len(texts(".victim")) > 0) {
		b.Errorf("%s: has victims: %t, and the chain disagrees", in.Summary, hasVictims)
	}
}

func TestHostileTextStaysText(t *testing.T) {
	b := newTab(t)
	page, _ := diagnosis(t, "-f", "testdata/hostile.yaml", "-f", "testdata/hostile.log")
	b.open(page)
	text := eval[string](b, "document.body.innerText")
	for _, want := range []string{
		`<img src=x onerror="document.title='run'">`, `</pre></script><script>document.title='run'</script>`,
		`<b>api</b>\x1b[2J\u202e`, `<i>shop</i>`, `<a href="#x">link</a>`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%s is not shown in:\n%s", want, text)
		}
	}
	if strings.ContainsAny(eval[string](b, "document.documentElement.textContent"), "\x1b\a\u202e") {
		t.Error("a control character reached the page")
	}
	if n := eval[int](b, `document.querySelectorAll("img, i, a[href='#x'], [onerror]").length + document.scripts.length - 1`); n != 0 {
		t.Errorf("%d elements came from the cluster's text", n)
	}
	b.choose("namespace", `<i>shop</i> "x"`)
	if len(b.visible(".incident")) != 1 {
		t.Error("the filter loses a namespace with markup in its name")
	}
	b.screenshot("hostile")
}

// The policy is the second line of defence, and this also shows that a tab hears of a violation.
func TestPolicyStopsOtherScripts(t *testing.T) {
	b := newTab(t)
	b.open(bytes.Replace(podcause(t, "demo", "-o", "html"), []byte("<main>"), []byte("<main><script>document.title='run'</script>"), 1))
	if eval[string](b, "document.title") == "run" {
		t.Error("the script ran")
	}
	if problems := b.takeProblems(); len(problems) != 1 || !strings.Contains(problems[0], "Content Security Policy") {
		t.Errorf("want one violation, got %q", problems)
	}
}

func TestIncidentOfManyPods(t *testing.T) {
	_, r := diagnosis(t, "-f", snapshotFile(t, "chain"))
	in := &r.Incidents[0]
	for i := range 20000 {
		pod := in.Affected[1+i%2]
		pod.Name = fmt.Sprint("pod-", i)
		pod.Workload = &report.Ref{Kind: "Deployment", Namespace: pod.Namespace, Name: fmt.Sprint("app-", i%4)}
		in.Affected = append(in.Affected, pod)
	}
	b := newTab(t)
	b.open(pageOf(t, r))
	b.do(chromedp.Click(chromedp.CSS("details.affected > summary")))
	if notes := b.visible("details.affected .aside"); len(notes) != 1 || !hasNumbers(notes[0], len(b.visible("tbody tr")), len(in.Affected)) {
		t.Errorf("the table's note is %q", notes)
	}
	if boxes := strings.Join(b.visible(".link"), "\n"); strings.Count(boxes, "5000 pods of deployment/app-") != 4 {
		t.Errorf("the chain's boxes are:\n%s", boxes)
	}
	b.requireNoOverflow("the page")
	b.screenshot("many-pods")
	b.resize(360)
	b.requireNoOverflow("the page on a phone")
}

func hasNumbers(text string, first, second int) bool {
	return regexp.MustCompile(fmt.Sprintf(`\b%d\D+%d\b`, first, second)).MatchString(text)
}

func pageOf(t *testing.T, r *report.Report) []byte {
	t.Helper()
	var page bytes.Buffer
	if err := render.HTML(&page, r, render.Options{}); err != nil {
		t.Fatal(err)
	}
	return page.Bytes()
}

func TestThousandIncidents(t *testing.T) {
	_, r := diagnosis(t, "demo")
	r.Incidents = slices.Repeat(r.Incidents, 1000)[:1000]
	want := 0
	for i := range r.Incidents {
		if r.Incidents[i].ID = fmt.Sprint(i); r.Incidents[i].Cause == r.Incidents[0].Cause {
			want++
		}
	}
	page, b := pageOf(t, r), newTab(t)
	b.open(page)
	t.Logf("%d bytes, loaded in %.0f ms", len(page), eval[float64](b, "performance.getEntriesByType('navigation')[0].domComplete"))
	b.choose("cause", string(r.Incidents[0].Cause))
	if got := len(b.visible(".incident h2")); got != want {
		t.Errorf("%d incidents are shown, want %d", got, want)
	}
	b.do(chromedp.Click(chromedp.CSS("#clear")))
	if got := b.visible("#shown"); !hasNumbers(got[0], 1000, 1000) {
		t.Errorf("after Clear: %s", got)
	}
}
