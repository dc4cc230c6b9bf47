package render

import (
	"fmt"
	"io"
	"time"

	"github.com/podcause/podcause/report"
)

// ChangeText writes a dated line on what happened, and the incident unless it is over.
func ChangeText(w io.Writer, c report.Change, o Options) error {
	p, in := newPage(o), &c.Incident
	line := fmt.Sprintf("%s %s %s %s", c.Time.Format(time.RFC3339), c.Event, in.ID, in.Cause)
	switch c.Event {
	case report.Cleared:
		p.line(p.paint(green, Plain(line+": "+nameOfLead(in))))
	case report.Changed:
		line += fmt.Sprintf(", was %s %s", c.Previous.ID, c.Previous.Cause)
		fallthrough
	default:
		p.line(p.paint(bold, Plain(line)))
		p.incident(&report.Report{ObservedAt: c.Time}, in)
		if len(c.Gaps) > 0 {
			p.paragraph(2, notSeen(c.Gaps))
		}
		if c.Snapshot != "" {
			p.line(p.label("Saved") + Plain(c.Snapshot))
		}
	}
	p.line("")
	return p.flush(w)
}

func nameOfLead(in *report.Incident) string {
	name := in.Affected[0].Path()
	if others := len(in.Affected) - 1; others > 0 {
		name += fmt.Sprintf(" and %d more", others)
	}
	return name
}

// ChangeJSON writes a change as one line of JSON.
func ChangeJSON(w io.Writer, c report.Change) error { return writeJSON(w, c, "") }
