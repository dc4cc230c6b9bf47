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
	told := worst(r, o)
	for i := range told {
		p.incident(r, &told[i])
		p.line("")
	}
	p.countRest(r.Incidents[len(told):])
	p.paragraph(0, strings.TrimSpace(total(r)+" "+notSeen(r.Gaps)))
	p.settle(r)
	return p.flush(w)
}

func (p *page) incident(r *report.Report, in *report.Incident) {
	story{page: p, report: r, Incident: in, full: r.Focus != nil}.tell()
}

// settle ends a report on files with their clock, and the commands that would show the rest.
func (p *page) settle(r *report.Report) {
	if r.ObservedFrom == "" {
		return
	}
	p.paragraph(0, clock(r))
	rest := settlement(r)
	if len(rest.Commands) == 0 {
		return
	}
	p.line("")
	p.paragraph(0, rest.Intro)
	if rest.LeftOut != "" {
		p.paragraph(2, rest.LeftOut)
	}
	for _, command := range rest.Commands {
		p.line("  " + p.paint(cyan, Plain(command)))
	}
}

func (p *page) countRest(rest []report.Incident) {
	if len(rest) == 0 {
		return
	}
	p.paragraph(0, untold(len(rest)))
	for _, t := range tallies(rest) {
		p.paragraph(2, fmt.Sprintf("%-28s %s, %s", t.Cause, phrase.Count(t.Incidents, "incident"), phrase.Count(t.Pods, "pod")))
	}
	p.line("")
}
