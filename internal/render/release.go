package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/podcause/podcause/report"
)

// ReleasePlan writes what a person is asked to agree to: the fix to try first, the checks and the plan.
func ReleasePlan(w io.Writer, r *report.Release, o Options) error {
	p, title := newPage(o), r.Pod.Path()
	if r.Diagnosis != nil {
		title += ": " + r.Diagnosis.Summary
	}
	p.hang("", 0, &bold, title)
	if r.Diagnosis != nil && r.Diagnosis.Fix != nil {
		p.releaseStep("Try first", *r.Diagnosis.Fix)
	}
	p.line("")
	if len(r.Checks) == 0 {
		return p.flush(w)
	}
	for i, c := range r.Checks {
		repeats := slices.IndexFunc(r.Checks[:i], func(other report.Check) bool { return slices.Equal(other.Evidence, c.Evidence) })
		if repeats >= 0 {
			c.Evidence = []string{"same evidence as " + r.Checks[repeats].Name}
		}
		p.check(c)
	}
	p.line("")
	p.field("Plan", r.Plan)
	if r.Leaks != "" {
		p.field("May leak", r.Leaks)
	}
	p.line("")
	return p.flush(w)
}

func (p *page) check(c report.Check) {
	const indent = 28
	style := green
	switch c.Result {
	case report.CheckFailed:
		style = red
	case report.CheckUnknown:
		style = yellow
	}
	head := "  " + p.paint(style, fmt.Sprintf("%-8s", c.Result)) + fmt.Sprintf(" %-17s", c.Name)
	if p.width < 2*indent {
		p.line(head)
		for _, text := range c.Evidence {
			p.field("", text)
		}
		return
	}
	for _, text := range c.Evidence {
		p.hang(head, indent+2, nil, text)
		head = strings.Repeat(" ", indent)
	}
}

// ReleaseOutcome writes how a release ended. It follows the plan.
func ReleaseOutcome(w io.Writer, r *report.Release, o Options) error {
	p := newPage(o)
	word, style, text := "Released:", green, r.Summary
	switch r.Outcome {
	case report.Refused:
		word, style = "Refused:", red
	case report.Allowed:
		word, text = "Dry run:", text+", so the release would go ahead"
	case report.Written:
		word = "Written:"
	case report.TimedOut:
		word, style = "Timed out:", yellow
	}
	if text != "" && text[len(text)-1] != '?' {
		text += "."
	}
	if r.Outcome == report.Refused || r.Outcome == report.Allowed {
		text += " Nothing was changed."
	}
	p.hang(p.paint(style, word)+" ", 2, nil, text)
	var needs []string
	for _, c := range r.Checks {
		if c.Needs != "" && !slices.Contains(needs, c.Needs) {
			needs = append(needs, c.Needs)
			p.field("Needs", c.Needs)
		}
	}
	if r.Backup != "" {
		// On one line, however long, so that it can be pasted.
		p.line(p.label("Backup") + Plain(r.Backup))
	}
	if r.EventError != "" {
		p.field("Event", "could not be recorded: "+r.EventError)
	}
	for _, step := range r.Next {
		p.releaseStep("Next", step)
	}
	return p.flush(w)
}

func (p *page) releaseStep(label string, step report.Step) {
	p.step(label, step)
	if step.Warning != "" {
		p.field("Warning", step.Warning)
	}
}
