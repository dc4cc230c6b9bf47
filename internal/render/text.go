package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/report"
)

// A report is told whole up to mostIncidents. Of a longer one the worst are told, and the rest counted.
const (
	mostIncidents  = 30
	worstIncidents = 12
)

// Text writes the report for a person: worst first, a few lines an incident, and
// everything that is known when one pod was named.
func Text(w io.Writer, r *report.Report, o Options) error {
	p := newPage(o)
	told := r.Incidents
	if !o.All && len(told) > mostIncidents {
		told = told[:worstIncidents]
	}
	for i := range told {
		p.incident(r, &told[i])
		p.line("")
	}
	p.countRest(r.Incidents[len(told):])
	p.paragraph(0, strings.TrimSpace(total(r)+" "+notSeen(r.Gaps)))
	p.settle(r)
	return p.flush(w)
}

// Incident writes one incident of a report as Text does, without the blank line
// that Text puts after it.
func Incident(w io.Writer, r *report.Report, in *report.Incident, o Options) error {
	p := newPage(o)
	p.incident(r, in)
	return p.flush(w)
}

func (p *page) incident(r *report.Report, in *report.Incident) {
	story{page: p, report: r, Incident: in, full: r.Focus != nil}.tell()
}

// settle ends a report on files with their clock, and the commands that would show the rest.
func (p *page) settle(r *report.Report) {
	const mostCommands = 15
	if r.ObservedFrom == "" {
		return
	}
	p.paragraph(0, fmt.Sprintf("Ages count from %s: %s.", r.ObservedAt.Format(time.RFC3339), r.ObservedFrom))
	var logs, rest []string
	for _, gap := range r.Gaps {
		for _, command := range gap.Commands {
			if strings.HasPrefix(gap.What, "logs") {
				logs = append(logs, command)
			} else if !slices.Contains(rest, command) {
				rest = append(rest, command)
			}
		}
	}
	commands := slices.Concat(logs, rest)
	if len(commands) == 0 {
		return
	}
	p.line("")
	p.paragraph(0, "To settle the rest, add the output of these with -f:")
	if len(commands) > mostCommands {
		p.paragraph(2, fmt.Sprintf("(the first %d of %d; -o json lists them all)", mostCommands, len(commands)))
	}
	for _, command := range commands[:min(len(commands), mostCommands)] {
		p.line("  " + p.paint(cyan, Plain(command)))
	}
}

func countPods(incidents ...report.Incident) int {
	pods := map[report.Ref]bool{}
	for _, in := range incidents {
		for i := range in.Affected {
			if in.Affected[i].Kind == "Pod" {
				pods[in.Affected[i].Ref] = true
			}
		}
	}
	return len(pods)
}

func (p *page) countRest(rest []report.Incident) {
	if len(rest) == 0 {
		return
	}
	byCause := map[report.Cause][]report.Incident{}
	for _, in := range rest {
		byCause[in.Cause] = append(byCause[in.Cause], in)
	}
	p.paragraph(0, fmt.Sprintf("%d more, which --all-incidents prints:", len(rest)))
	mostFirst := func(a, b report.Cause) int { return cmp.Or(len(byCause[b])-len(byCause[a]), cmp.Compare(a, b)) }
	for _, cause := range slices.SortedFunc(maps.Keys(byCause), mostFirst) {
		p.paragraph(2, fmt.Sprintf("%-28s %s, %s", cause, phrase.Count(len(byCause[cause]), "incident"), phrase.Count(countPods(byCause[cause]...), "pod")))
	}
	p.line("")
}

func total(r *report.Report) string {
	problems := slices.DeleteFunc(slices.Clone(r.Incidents), func(in report.Incident) bool { return in.Severity == report.Info })
	scanned, broken := phrase.Count(r.Scanned.Pods, "pod"), countPods(problems...)
	var text string
	switch {
	case len(problems) == 0 && !r.Complete:
		return fmt.Sprintf("No fault in the %s read, but not every target could be read.", scanned)
	case len(problems) == 0 && r.Scanned.Pods == 0:
		return "No pods found."
	case len(problems) == 0:
		return fmt.Sprintf("Nothing is wrong with %s.", scanned)
	case broken == 0:
		text = phrase.Count(len(problems), "cause") + "."
	// A culprit can be outside the scope that was scanned.
	case broken > r.Scanned.Pods:
		text = fmt.Sprintf("%s behind %s.", phrase.Count(len(problems), "cause"), phrase.Count(broken, "pod"))
	default:
		text = fmt.Sprintf("%s behind %d of %s.", phrase.Count(len(problems), "cause"), broken, scanned)
	}
	if !r.Complete {
		text += " Not every target could be read."
	}
	return text
}

func notSeen(gaps []report.Gap) string {
	const mostPerReason = 10
	var reasons []string
	byReason := map[string][]string{}
	for _, gap := range gaps {
		if byReason[gap.Why] == nil {
			reasons = append(reasons, gap.Why)
		}
		byReason[gap.Why] = append(byReason[gap.Why], gap.What)
	}
	for i, why := range reasons {
		what := byReason[why]
		if len(what) > mostPerReason {
			what = append(what[:mostPerReason:mostPerReason], fmt.Sprintf("and %d more", len(what)-mostPerReason))
		}
		reasons[i] = fmt.Sprintf("%s (%s)", strings.Join(what, ", "), why)
	}
	if len(reasons) == 0 {
		return ""
	}
	return "Not seen: " + strings.Join(reasons, "; ") + "."
}
