package render

import (
	"html"
	"strings"
	"testing"

	"github.com/podcause/podcause/report"
)

func TestHeadings(t *testing.T) {
	ref := func(kind, name string) report.Ref { return report.Ref{Kind: kind, Namespace: "shop", Name: name} }
	// pod takes its workload as KIND/NAME.
	pod := func(name, workload string, change ...func(*report.Affected)) report.Affected {
		a := report.Affected{Ref: ref("Pod", name), Cause: "app-error", Summary: "boom"}
		if kind, owner, ok := strings.Cut(workload, "/"); ok {
			a.Workload = new(ref(kind, owner))
		}
		for _, apply := range change {
			apply(&a)
		}
		return a
	}
	unexamined := func(a *report.Affected) { a.Unexamined = true }
	sidecar := func(a *report.Affected) { a.Container = "proxy" }
	victim := func(a *report.Affected) { a.Cause, a.Summary = "dependency-down", "waits" }
	force := func(v report.Verdict) func(*report.Affected) {
		return func(a *report.Affected) { a.Force = &report.Force{Verdict: v, Reason: "Why."} }
	}
	const api, db = "Deployment/api", "StatefulSet/db"
	for name, c := range map[string]struct {
		affected []report.Affected
		focus    *report.Ref
		heading  string
		says     []string
		// rest is what watch adds to the heading when the incident clears.
		rest string
	}{
		"replicas": {
			affected: []report.Affected{pod("b", api), pod("a", api), pod("c", api, unexamined)},
			heading:  "deployment/api in shop, 3 pods", says: []string{"b (shown below), a, c (1 not examined)"},
		},
		"two containers of each pod": {
			affected: []report.Affected{pod("a", api), pod("b", api), pod("a", api, sidecar), pod("b", api, sidecar)},
			heading:  "deployment/api in shop, 2 pods", says: []string{"a (shown below), b"},
		},
		"a Job": {affected: []report.Affected{pod("once-x", "Job/once")}, heading: "job/once in shop, 1 pod", says: []string{"once-x"}},
		"victims in and outside a StatefulSet": {
			affected: []report.Affected{pod("db-0", db), pod("db-1", db, victim), pod("a", api, victim)},
			heading:  "statefulset/db in shop, 2 pods", says: []string{"db-0 (shown below), db-1"}, rest: ", and 1 other object",
		},
		"a node or a webhook, with pods of many workloads": {
			affected: []report.Affected{pod("db-0", db, force(report.Safe)), pod("a", api, force(report.Unsafe)), pod("bare", "", unexamined)},
			heading:  "statefulset/db in shop, 1 pod", rest: ", and 2 other objects",
			says: []string{"db-0", "2 other pods with this cause (1 not examined): shop/a, shop/bare", "For 1 other pod: Not safe."},
		},
		"a named pod": {
			affected: []report.Affected{pod("a", api), pod("b", api)}, focus: new(ref("Pod", "a")),
			heading: "shop/a", says: []string{"1 other pod with this cause: shop/b"},
		},
		"a bare pod":        {affected: []report.Affected{pod("bare", ""), pod("a", api)}, heading: "shop/bare", rest: ", and 1 other object"},
		"a ghost container": {affected: []report.Affected{pod("gone", "", sidecar)}, heading: "shop/gone"},
		"a static pod":      {affected: []report.Affected{pod("etcd-n1", "Node/n1")}, heading: "shop/etcd-n1"},
		"no pod": {
			affected: []report.Affected{{Ref: ref("PersistentVolumeClaim", "data")}, {Ref: ref("PersistentVolumeClaim", "logs")}},
			heading:  "persistentvolumeclaim/data in shop", says: []string{"1 other object with this cause"}, rest: ", and 1 other object",
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := report.Incident{Cause: "app-error", Severity: report.Error, Summary: "boom", Affected: c.affected}
			r := &report.Report{Focus: c.focus, Incidents: []report.Incident{in}}
			for heading, got := range map[string]string{
				"✗ " + c.heading + ": boom\n":       written(t, Text, r, Options{Width: 200}),
				c.heading + ": boom":                parse(written(t, Markdown, r, Options{})).all,
				">" + c.heading + "</span> boom</h": html.UnescapeString(written(t, HTML, r, Options{})),
			} {
				for _, want := range append(c.says, heading) {
					if !strings.Contains(got, want) {
						t.Errorf("%q is missing from:\n%s", want, got)
					}
				}
			}
			var cleared strings.Builder
			err := ChangeText(&cleared, report.Change{Event: report.Cleared, Incident: in}, Options{})
			if want := ": " + c.heading + c.rest + "\n"; c.focus == nil && (err != nil || !strings.Contains(cleared.String(), want)) {
				t.Errorf("%q is missing from %q: %v", want, &cleared, err)
			}
		})
	}
}

func TestEvidenceOfPVCsAndPDBs(t *testing.T) {
	r := saying("boom")
	r.Incidents[0].Evidence = []report.Evidence{{Source: "claim shop/data", Kind: "claim", Text: "full"}, {Source: "budget shop/api", Kind: "budget", Text: "none"}}
	if got := written(t, Text, r, Options{}); !strings.Contains(got, "PVC: full") || !strings.Contains(got, "PDB: none") {
		t.Errorf("got:\n%s", got)
	}
}
