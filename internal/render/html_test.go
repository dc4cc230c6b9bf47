package render

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/podcause/podcause/report"
)

var (
	tagName = regexp.MustCompile(`<[^\s>]*`)
	// copyControl is what follows a command: its button, or the reason that it has none.
	copyControl = regexp.MustCompile(`<button type="button" class="copy".*?</div>|</div><p class="aside">This command.*?</p>`)
)

func TestHTMLKeepsClusterTextAsText(t *testing.T) {
	shape := func(page string) []string { return tagName.FindAllString(copyControl.ReplaceAllString(page, ""), -1) }
	benign := written(t, HTML, everywhere("word"), Options{})
	checkSeeded(t, func(t *rapid.T) {
		said := hostileText.Draw(t, "text")
		page := written(t, HTML, everywhere(said), Options{})
		if !slices.Equal(shape(benign), shape(page)) {
			t.Fatalf("the page's elements changed:\n%s", cmp.Diff(shape(benign), shape(page)))
		}
		// A line break in a cluster's text must be written out like any other control.
		if strings.Count(page, "\n") != strings.Count(benign, "\n") {
			t.Fatal("the text added a line")
		}
		if !strings.Contains(html.UnescapeString(page), "<code>echo "+Plain(said)+"</code>") {
			t.Fatal("the command is not whole")
		}
		if offered := strings.Contains(page, `class="copy"`); offered != pastable(said) {
			t.Fatalf("a copy button is offered: %t", offered)
		}
		requireNoControls(t, page)
	})
}

func TestHTMLIsBounded(t *testing.T) {
	for want, r := range map[string]*report.Report{
		"Showing the first 100 of 20000": crowd(1, 20000),
		"19988 more not shown":           crowd(1, 20000),
		omittedHeading(500):              crowd(mostCards+500, 1),
	} {
		if page := written(t, HTML, r, Options{}); !strings.Contains(page, want) || len(page) > 2<<20 {
			t.Errorf("want %q in a page under 2 MiB; it has %d bytes", want, len(page))
		}
	}
	if page := written(t, HTML, crowd(mostCards+1, 1), Options{All: true}); strings.Count(page, `class="incident `) != mostCards+1 {
		t.Error("All leaves incidents out")
	}
}

func TestEmptyReports(t *testing.T) {
	for want, r := range map[string]*report.Report{
		"Nothing is wrong with 3 pods.":    {Complete: true, Scanned: report.Scanned{Pods: 3}},
		"No pods found.":                   {Complete: true},
		"some things could not be checked": {Scanned: report.Scanned{Pods: 3}},
	} {
		for _, document := range []string{written(t, HTML, r, Options{}), written(t, Markdown, r, Options{})} {
			if !strings.Contains(document, want) || strings.Contains(document, "Incomplete.") == r.Complete {
				t.Errorf("want %q, and a warning only if incomplete, in:\n%s", want, document)
			}
		}
	}
}

func TestChainFollowsVictims(t *testing.T) {
	entry := func(name, owner string, of *report.Affected) report.Affected {
		a := report.Affected{Ref: report.Ref{Kind: "Pod", Name: name}, Workload: &report.Ref{Kind: "Job", Name: owner}}
		if of != nil {
			a.VictimOf = new(of.Entry())
		}
		return a
	}
	db := entry("db-0", "db", nil)
	api0, api1 := entry("api-0", "api", &db), entry("api-1", "api", &db)
	c := chainOf(&report.Incident{Culprit: *db.Workload, Affected: []report.Affected{db, api0, api1, entry("cron-0", "cron", &db), entry("web-0", "web", &api1)}})
	var draw func(*link) string
	draw = func(l *link) string {
		text := l.Name()
		for _, victim := range l.Victims {
			text += " [" + draw(victim) + "]"
		}
		return text
	}
	if got, want := draw(c.Culprit), "job/db [db-0 [2 pods of job/api [web-0]] [cron-0]]"; got != want || c.LeftOut != 0 {
		t.Errorf("got %s with %d left out, want %s", got, c.LeftOut, want)
	}
}

func TestTimelineClaimsOnlyKnownRuns(t *testing.T) {
	for count, want := range map[int32][]stopClass{1: {ended, current}, 14: {unrecorded, ended, current}} {
		a := &report.Affected{Restarts: &report.Restarts{Count: count, Waiting: "CrashLoopBackOff", Runs: []report.Run{{ExitCode: 1}}}}
		var got []stopClass
		for _, s := range restartTrack(&report.Report{}, a).Stops {
			got = append(got, s.Class)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d restarts are drawn as %v, want %v", count, got, want)
		}
	}
}
