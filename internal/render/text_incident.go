package render

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/podcause/podcause/internal/heading"
	"github.com/podcause/podcause/report"
)

// A brief incident has this many lines of proof and of victims, and this many names in a list.
const (
	briefProof   = 2
	briefVictims = 3
	briefNames   = 4
	// fewIncidents is how many leave room for a proof that takes two lines.
	fewIncidents = 15
)

// quotations are the kinds of evidence that hold another program's error, whose end matters most.
var quotations = []report.SourceKind{"log", "message", "event", "status", "runtime", "kubelet", "dry-run", "apiservice"}

// textIncident writes one incident as text.
type textIncident struct {
	*page
	report *report.Report
	*report.Incident
	// full leaves nothing out.
	full bool
}

func (p *page) incident(r *report.Report, in *report.Incident, full bool) {
	s, lead := textIncident{page: p, report: r, Incident: in, full: full}, &in.Affected[0]
	style := map[report.Severity]lipgloss.Style{report.Error: red, report.Warning: yellow, report.Info: green}[s.Severity]
	s.hang(s.paint(style, marks[s.Severity])+" ", 2, &bold, heading.Of(s.report, s.Incident)+": "+s.Summary)
	s.fields(podsFact(s.report, s.Incident, briefNames))
	s.state(lead)
	s.proof()
	s.fields(contrasts(s.Incident))
	s.others()
	if s.full && s.Log != nil {
		s.excerpt()
	}
	s.fix()
	s.fields(forceVerdicts(s.Incident))
	if focus := namedVictim(s.report, s.Incident); focus != nil {
		s.field("Victim", heading.Name(focus.Ref))
		s.state(focus)
		s.fields(labelled("Force", forceVerdict(focus)))
	}
	s.hang("  ", 2, &faint, conclusion(s.Incident))
}

func (s textIncident) fields(facts []fact) {
	for _, f := range facts {
		s.field(f.Label, f.Text)
	}
}

func (s textIncident) state(a *report.Affected) {
	s.fields(stateFacts(s.report, s.Incident, a))
	if !s.full {
		return
	}
	if a.Deletion == nil {
		s.fields(history(s.report, a))
		return
	}
	stages := asStrings(report.DeletionStages)
	if i := slices.Index(report.DeletionStages, a.Stage); i >= 0 {
		stages[i] = s.paint(bold, "["+stages[i]+"]")
	}
	s.line(s.label("Stage") + strings.Join(stages, " > "))
	s.fields(deletionDetails(a))
}

func (s textIncident) proof() {
	label, shown := "Proof", 0
	for _, e := range s.Evidence {
		kind, source := e.Kind, Plain(sourceOf(s.Incident, e))+": "
		switch {
		case contrastLabels[kind] != "":
			continue
		case s.full:
			s.field(label, source+e.Text)
		case shown == briefProof, shown == 0 && len(s.Evidence) > 1 && strings.HasSuffix(s.Summary, e.Text):
			continue
		case len(s.report.Incidents) <= fewIncidents && len(Wrap(source+e.Text, s.width-margin, s.width-margin-2)) <= 2:
			s.field(label, source+e.Text)
		case source != kindName(kind)+": ":
			// Cutting one line to fit could cut out whose it is.
			s.field(label, strings.TrimSpace(source))
			s.line(s.label("") + "  " + shorten(kind, e.Text, s.width-margin-2))
		default:
			s.line(s.label(label) + shorten(kind, source+e.Text, s.width-margin))
		}
		label, shown = "", shown+1
	}
}

// shorten fits a proof into the room that a line has.
func shorten(kind report.SourceKind, text string, room int) string {
	if slices.Contains(quotations, kind) {
		return fit(text, room)
	}
	return ansi.Truncate(Plain(text), room, "…")
}

// others lists the rest of the culprit's pods, and of its victims by workload.
func (s textIncident) others() {
	also, breaks := othersOf(s.report, s.Incident, briefNames)
	s.fields(also)
	if s.full {
		s.fields(labelled("Breaks", breaks))
		return
	}
	for _, f := range labelled("Breaks", atMost(breaks, briefVictims)) {
		s.line(s.label(f.Label) + ansi.Truncate(Plain(f.Text), s.width-margin, "…"))
	}
}

func (s textIncident) excerpt() {
	label := "Log"
	for i, line := range s.Log.Lines {
		text := ansi.Truncate(Plain(ansi.Strip(line)), s.width-margin-2, "…")
		if i == s.Log.Decisive {
			s.line(s.label(label) + s.paint(bold, "> "+text))
		} else {
			s.line(s.label(label) + "  " + text)
		}
		label = ""
	}
}

func (s textIncident) fix() {
	label, warnings := "Fix", []string(nil)
	for i, step := range s.Fix {
		if i > 0 && !s.full && !step.Undo {
			continue
		}
		s.step(label, step)
		if step.Warning != "" && !slices.Contains(warnings, step.Warning) {
			warnings = append(warnings, step.Warning)
		}
		label = ""
	}
	for _, warning := range warnings {
		s.field("Warning", warning)
	}
}
