package render

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/podcause/podcause/report"
)

// These keep a page quick to open, however large the cluster.
const (
	mostCards = 1000
	mostRows  = 100
	// fewRows is for the cards that start closed.
	fewRows = 10
)

// document is what the page's template reads.
type document struct {
	*report.Report
	Total, Clock string
	Cards        []card
	// Omitted counts the incidents that have no card, and Rest does so by cause.
	Omitted int
	Rest    []causeCount
	// Namespaces and Causes are the filters' choices.
	Namespaces, Causes []choice
	Severities         []choice
	Docs               []report.CauseDoc
	NotSeen            []string
	FollowUp           followUp
}

// choice is a value, and the number of incidents that have it.
type choice struct {
	Value     string
	Incidents int
}

// card is one incident on the page.
type card struct {
	documentIncident
	Open bool
	// Title is the cause in a line, when the page explains it.
	Title string
	// Namespaces is a JSON array, since a name from a file can hold any separator.
	Namespaces string
	Tracks     []track
	Chain      *chain
	Rows       []report.Affected
	// LeftOut says what Rows lacks.
	LeftOut string
}

func documentOf(r *report.Report, o Options) document {
	shown := r.Incidents
	if !o.All {
		shown = shown[:min(len(shown), mostCards)]
	}
	d := document{
		Report: r, Total: summaryLine(r), Clock: clockLine(r), Omitted: len(r.Incidents) - len(shown), Rest: countByCause(r.Incidents[len(shown):]),
		NotSeen: atMost(gapsByReason(r.Gaps), mostRows), FollowUp: followUpOf(r), Severities: severities(r),
	}
	titles := map[report.Cause]string{}
	for _, doc := range o.Causes {
		titles[doc.ID] = doc.Title
	}
	namespaces, causes := map[string]int{}, map[string]int{}
	for i := range shown {
		in := &shown[i]
		c := cardOf(r, in, i < mostIncidents)
		touched := namespacesOf(in)
		// A list of strings always encodes.
		encoded, _ := json.Marshal(touched)
		c.Title, c.Namespaces = titles[in.Cause], string(encoded)
		d.Cards = append(d.Cards, c)
		causes[string(in.Cause)]++
		for _, namespace := range touched {
			namespaces[namespace]++
		}
	}
	d.Namespaces, d.Causes = choices(namespaces), choices(causes)
	d.Docs = slices.DeleteFunc(slices.Clone(o.Causes), func(doc report.CauseDoc) bool { return causes[string(doc.ID)] == 0 })
	return d
}

func cardOf(r *report.Report, in *report.Incident, open bool) card {
	c := card{documentIncident: documentIncidentOf(r, in), Open: open, Tracks: tracksOf(r, in), Chain: chainOf(in)}
	// A culprit that stands alone is worth drawing only for want of another picture.
	if len(c.Tracks) > 0 && len(c.Chain.Culprit.Victims) == 0 {
		c.Chain = nil
	}
	rows := fewRows
	if open {
		rows = mostRows
	}
	c.Rows = in.Affected[:min(len(in.Affected), rows)]
	if len(c.Rows) < len(in.Affected) {
		c.LeftOut = fmt.Sprintf("Showing the first %d of %d. Use -o json to list them all.", len(c.Rows), len(in.Affected))
	}
	return c
}

// namespacesOf lists every namespace that an incident touches, as the page shows them.
func namespacesOf(in *report.Incident) []string {
	seen := map[string]bool{clipped(in.Culprit.Namespace): true}
	for i := range in.Affected {
		seen[clipped(in.Affected[i].Namespace)] = true
	}
	delete(seen, "")
	names := slices.AppendSeq([]string{}, maps.Keys(seen))
	slices.Sort(names)
	return names
}

func choices(incidents map[string]int) (out []choice) {
	for _, value := range slices.Sorted(maps.Keys(incidents)) {
		out = append(out, choice{value, incidents[value]})
	}
	return out
}

func severities(r *report.Report) (out []choice) {
	counts := map[report.Severity]int{}
	for i := range r.Incidents {
		counts[r.Incidents[i].Severity]++
	}
	for _, severity := range []report.Severity{report.Error, report.Warning, report.Info} {
		if counts[severity] > 0 {
			out = append(out, choice{string(severity), counts[severity]})
		}
	}
	return out
}
