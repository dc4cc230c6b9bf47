package render

import (
	"encoding/json"
	"fmt"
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
	// These count the incidents that have each value. Namespaces and Causes are the filters' choices.
	Namespaces map[string]int
	Causes     map[report.Cause]int
	Severities map[report.Severity]int
	Docs       []report.CauseDoc
	NotSeen    []string
	FollowUp   followUp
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
		NotSeen: atMost(gapsByReason(r.Gaps), mostRows), FollowUp: followUpOf(r),
		Namespaces: map[string]int{}, Causes: map[report.Cause]int{}, Severities: map[report.Severity]int{},
	}
	for i := range r.Incidents {
		d.Severities[r.Incidents[i].Severity]++
	}
	titles := map[report.Cause]string{}
	for _, doc := range o.Causes {
		titles[doc.ID] = doc.Title
	}
	for i := range shown {
		in := &shown[i]
		c := cardOf(r, in, i < mostIncidents)
		touched := namespacesOf(in)
		// A list of strings always encodes.
		encoded, _ := json.Marshal(touched)
		c.Title, c.Namespaces = titles[in.Cause], string(encoded)
		d.Cards = append(d.Cards, c)
		d.Causes[in.Cause]++
		for _, namespace := range touched {
			d.Namespaces[namespace]++
		}
	}
	d.Docs = slices.DeleteFunc(slices.Clone(o.Causes), func(doc report.CauseDoc) bool { return d.Causes[doc.ID] == 0 })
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
	names := []string{clipped(in.Culprit.Namespace)}
	for i := range in.Affected {
		names = append(names, clipped(in.Affected[i].Namespace))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
