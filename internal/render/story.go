package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/podcause/podcause/internal/report"
)

// A short account has this many lines of proof and of victims.
const (
	briefProof   = 2
	briefVictims = 3
	// fewIncidents is how many leave room for a proof that takes two lines.
	fewIncidents = 15
)

// quotations are the kinds of evidence that hold another program's error, whose end matters most.
var quotations = []string{"log", "message", "event", "status", "runtime", "kubelet", "dry-run", "apiservice"}

// story tells one incident as text.
type story struct {
	*page
	report *report.Report
	*report.Incident
	// full leaves nothing out.
	full bool
}

func (s story) tell() {
	lead := &s.Affected[0]
	s.heading(lead)
	s.state(lead)
	s.proof()
	s.contrast()
	s.others(lead)
	if s.full {
		s.excerpt()
	}
	s.fix()
	s.outlook(lead)
	if focus := s.focus(); focus != nil && focus.Ref != lead.Ref && focus.Deletion != nil {
		s.field("Victim", nameOf(focus.Ref))
		s.state(focus)
		s.outlook(focus)
	}
	verdict := fmt.Sprintf("%s, %s", s.Cause, s.Confidence)
	if len(lead.Next) > 0 {
		verdict += "; then " + strings.Join(asStrings(lead.Next), ", ")
	}
	for _, line := range wrap(verdict, s.width-2, s.width-2) {
		s.line("  " + s.paint(faint, line))
	}
}

func asStrings[S ~string](list []S) []string {
	out := make([]string, len(list))
	for i, item := range list {
		out[i] = string(item)
	}
	return out
}

func (s story) focus() *report.Affected {
	if i := slices.IndexFunc(s.Affected, func(a report.Affected) bool { return s.report.Focus != nil && a.Ref == *s.report.Focus }); i >= 0 {
		return &s.Affected[i]
	}
	return nil
}

func nameOf(ref report.Ref) string {
	name := ref.Name
	if ref.Kind != "Pod" {
		name = strings.ToLower(ref.Kind) + "/" + name
	}
	switch {
	case ref.Namespace == "":
		return name
	case ref.Kind == "Pod":
		return ref.Namespace + "/" + name
	}
	return name + " in " + ref.Namespace
}

func (s story) heading(lead *report.Affected) {
	mark := map[report.Severity]string{report.Error: s.paint(red, "✗"), report.Warning: s.paint(yellow, "!"), report.Info: s.paint(green, "·")}[s.Severity]
	for _, line := range wrap(nameOf(lead.Ref)+": "+s.Summary, s.width-2, s.width-2) {
		s.line(mark + " " + s.paint(bold, line))
		mark = " "
	}
}

func (s story) proof() {
	label, shown := "Proof", 0
	for _, e := range s.Evidence {
		kind, where, _ := strings.Cut(e.Source, " ")
		switch {
		case kind == report.Rollout || kind == report.Placement:
			continue
		case s.full:
			// Evidence from another pod says which.
			if lead := s.Affected[0]; kind == "log" && !strings.HasPrefix(where+" ", lead.Namespace+"/"+lead.Name+" ") {
				kind = e.Source
			}
			s.field(label, kind+": "+e.Text)
		case shown == briefProof, shown == 0 && len(s.Evidence) > 1 && strings.HasSuffix(s.Summary, e.Text):
			continue
		case len(s.report.Incidents) <= fewIncidents && len(wrap(kind+": "+e.Text, s.width-margin, s.width-margin-2)) <= 2:
			s.field(label, kind+": "+e.Text)
		case slices.Contains(quotations, kind):
			s.line(s.label(label) + s.fit(kind+": "+e.Text))
		default:
			s.line(s.label(label) + ansi.Truncate(Plain(kind+": "+e.Text), s.width-margin, "…"))
		}
		label, shown = "", shown+1
	}
}

// contrast tells how the failing pod differs from those that work.
func (s story) contrast() {
	labels := map[string]string{report.Rollout: "Changed", report.Placement: "Where"}
	for _, e := range s.Evidence {
		if kind, _, _ := strings.Cut(e.Source, " "); labels[kind] != "" {
			s.field(labels[kind], e.Text)
			delete(labels, kind)
		}
	}
}

// others tells of the rest of the culprit's pods, and of its victims by workload.
func (s story) others(lead *report.Affected) {
	type victim struct {
		ref     report.Ref
		summary string
	}
	var (
		alike   []string
		victims []victim
		pods    = map[victim]int{}
	)
	for _, a := range s.Affected[1:] {
		if a.Cause == lead.Cause && a.Ref != lead.Ref {
			alike = append(alike, nameOf(a.Ref))
			continue
		}
		v := victim{*cmp.Or(a.Workload, &a.Ref), a.Summary}
		if pods[v]++; pods[v] == 1 {
			victims = append(victims, v)
		}
	}
	if alike = slices.Compact(alike); len(alike) > 0 {
		const enough = 10
		text := fmt.Sprintf("%d more: %s", len(alike), strings.Join(alike[:min(len(alike), enough)], ", "))
		s.line(s.label("Also") + ansi.Truncate(Plain(text), s.width-margin, "…"))
	}
	label := "Breaks"
	for i, v := range victims {
		if i == briefVictims && !s.full {
			s.field("", fmt.Sprintf("and %d more", len(victims)-i))
			break
		}
		name := strings.ToLower(v.ref.Kind) + "/" + v.ref.Name
		if v.ref.Namespace != lead.Namespace && v.ref.Namespace != "" {
			name += " in " + v.ref.Namespace
		}
		if pods[v] > 1 {
			name += fmt.Sprintf(" (%d pods)", pods[v])
		}
		if s.full {
			s.field(label, name+": "+v.summary)
		} else {
			s.line(s.label(label) + ansi.Truncate(Plain(name+": "+v.summary), s.width-margin, "…"))
		}
		label = ""
	}
}

func (s story) excerpt() {
	if s.Log == nil {
		return
	}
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

func (s story) fix() {
	label, warning := "Fix", ""
	for i, step := range s.Fix {
		if i > 0 && !s.full && !step.Undo {
			continue
		}
		text := step.Text
		if step.Node != "" {
			text += " On " + step.Node + ":"
		}
		s.field(label, text)
		if step.Command != "" {
			s.command(step.Command)
		}
		label, warning = "", cmp.Or(warning, step.Warning)
	}
	if warning != "" {
		s.field("Beware", warning)
	}
}

func (s story) outlook(a *report.Affected) {
	if a.Force != nil {
		answer := map[report.Verdict]string{report.Safe: "Safe.", report.Unsafe: "No.", report.Useless: "No use.", report.Undecided: "Unknown."}
		s.field("Force?", answer[a.Force.Verdict]+" "+a.Force.Reason)
	}
}
