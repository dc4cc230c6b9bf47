package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

// Text writes the report for a person: worst first, a few lines an incident, and
// everything that is known when one pod was named.
func Text(w io.Writer, r *report.Report, o Options) error {
	p := newPage(o)
	shown := incidentsShown(r, o)
	for i := range shown {
		p.incident(r, &shown[i])
		p.line("")
	}
	if rest := r.Incidents[len(shown):]; len(rest) > 0 {
		p.paragraph(0, omittedHeading(len(rest)))
		for _, t := range countByCause(rest) {
			p.paragraph(2, fmt.Sprintf("%-28s %s, %s", t.Cause, phrase.Count(t.Incidents, "incident"), phrase.Count(t.Pods, "pod")))
		}
		p.line("")
	}
	p.paragraph(0, strings.TrimSpace(summaryLine(r)+" "+notSeen(r.Gaps)))
	if r.ObservedFrom != "" {
		p.filesFooter(r)
	}
	return p.flush(w)
}

// filesFooter ends a report on files with their clock, and the commands that would show the rest.
func (p *page) filesFooter(r *report.Report) {
	p.paragraph(0, clockLine(r))
	rest := followUpOf(r)
	if len(rest.Commands) == 0 {
		return
	}
	p.line("")
	p.paragraph(0, rest.Intro)
	for _, command := range rest.Commands {
		p.line("  " + p.paint(cyan, Plain(command)))
	}
}
