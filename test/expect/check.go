package expect

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/podcause/podcause/report"
)

// Entries yields every affected object with its incident.
func Entries(r *report.Report) iter.Seq2[*report.Incident, *report.Affected] {
	return func(yield func(*report.Incident, *report.Affected) bool) {
		for i := range r.Incidents {
			for j := range r.Incidents[i].Affected {
				if !yield(&r.Incidents[i], &r.Incidents[i].Affected[j]) {
					return
				}
			}
		}
	}
}

// Check lists every way in which a report of the whole fault differs from what
// is written.
func (f Fault) Check(r *report.Report) []string {
	problems := f.CheckReported(r)
	for _, w := range f.Wants {
		n := 0
		for _, a := range Entries(r) {
			if w.Matches(a.Ref) {
				n++
			}
		}
		if n == 0 {
			problems = append(problems, fmt.Sprintf("%s: want %v, got nothing", w.Object, w.Causes))
		} else if w.Count != 0 && n != w.Count {
			problems = append(problems, fmt.Sprintf("%s: want %d entries, got %d", w.Object, w.Count, n))
		}
	}
	return problems
}

// CheckGhosts holds the report of a node to the fault's ghost lines. It passes
// over other faults' pods on that node, unless one is taken for a ghost.
func (f Fault) CheckGhosts(r *report.Report) []string {
	ghosts := &report.Report{}
	for incident, a := range Entries(r) {
		if a.Cause == "ghost-container" {
			alone := *incident
			alone.Affected = []report.Affected{*a}
			ghosts.Incidents = append(ghosts.Incidents, alone)
		}
	}
	return Fault{Wants: f.Ghosts, Silent: f.Silent}.Check(ghosts)
}

// CheckReported is Check for a run that was asked about only some of the
// objects: each one that it does report must be wanted, and right.
func (f Fault) CheckReported(r *report.Report) (problems []string) {
	for _, gap := range r.Gaps {
		// A rule's panic is a gap to a user, and a failure here.
		if strings.Contains(gap.Why, "a bug in podcause") {
			problems = append(problems, gap.What+": "+gap.Why)
		}
	}
	seen := map[[2]string]bool{}
	for incident, a := range Entries(r) {
		var wrong []string
		id := [2]string{Key(a.Ref), a.Container}
		if seen[id] {
			wrong = append(wrong, "listed twice")
		}
		seen[id] = true
		for _, s := range f.Silent {
			if s.Matches(a.Ref) && slices.Contains(s.Causes, a.Cause) {
				wrong = append(wrong, fmt.Sprintf("a near miss of %s got that cause", a.Cause))
			}
		}
		if w, ok := f.WantFor(a); ok {
			wrong = append(wrong, w.compare(incident, a)...)
		} else {
			wrong = append(wrong, fmt.Sprintf("want nothing, got %s", a.Cause))
		}
		if len(wrong) > 0 {
			problems = append(problems, fmt.Sprintf("%s: %s (%q)", Key(a.Ref), strings.Join(wrong, "; "), a.Summary))
		}
	}
	return problems
}

// WantFor finds the expectation for an entry. A pod may have one per container.
func (f Fault) WantFor(a *report.Affected) (found Want, ok bool) {
	for _, w := range f.Wants {
		if w.Matches(a.Ref) && (!ok || w.Container == a.Container) {
			found, ok = w, true
		}
	}
	return found, ok
}

func (w Want) compare(incident *report.Incident, a *report.Affected) (wrong []string) {
	if !slices.Contains(w.Causes, a.Cause) {
		return []string{fmt.Sprintf("want %v, got %s, %s", w.Causes, a.Cause, a.Confidence)}
	}
	var force report.Verdict
	if a.Force != nil {
		force = a.Force.Verdict
	}
	for _, field := range []struct{ key, want, got string }{
		{"stage", w.Stage, string(a.Stage)},
		{"force", w.Force, string(force)},
		{"container", w.Container, a.Container},
		{"role", w.Role, string(a.Role)},
		{"under", w.Under, string(incident.Cause)},
		{"culprit", w.Culprit, strings.ToLower(incident.Culprit.Kind) + "/" + incident.Culprit.Name},
		{"severity", w.Severity, string(incident.Severity)},
	} {
		if field.want != "" && field.want != field.got {
			wrong = append(wrong, fmt.Sprintf("want %s=%s, got %q", field.key, field.want, field.got))
		}
	}
	switch {
	case w.Confidence == "" && a.Confidence == report.Confirmed:
		wrong = append(wrong, "is confirmed, which only a line with confidence=confirmed allows")
	case w.Confidence != "" && !slices.Contains(strings.Split(w.Confidence, "|"), string(a.Confidence)):
		wrong = append(wrong, fmt.Sprintf("want confidence=%s, got %q", w.Confidence, a.Confidence))
	}
	text := prose(incident, a)
	for _, name := range w.Names {
		if !strings.Contains(text, strings.ToLower(name)) {
			wrong = append(wrong, fmt.Sprintf("does not name %q", name))
		}
	}
	for _, name := range w.Omits {
		if strings.Contains(text, strings.ToLower(name)) {
			wrong = append(wrong, fmt.Sprintf("names %q", name))
		}
	}
	if w.Run != "" {
		switch step, ok := w.StepToRun(incident); {
		case !ok:
			wrong = append(wrong, fmt.Sprintf("no command has %q", w.Run))
		case (w.Warns == "") != (step.Warning == "") || !strings.Contains(step.Warning, w.Warns):
			wrong = append(wrong, fmt.Sprintf("want warns=%q, got %q", w.Warns, step.Warning))
		}
	}
	return wrong
}

// StepToRun finds the step of an incident's fix that Run picks.
func (w Want) StepToRun(incident *report.Incident) (report.Step, bool) {
	for _, step := range incident.Fix {
		if strings.Contains(step.Command, w.Run) {
			return step, true
		}
	}
	return report.Step{}, false
}

// prose is what an incident tells its reader. It leaves out the log excerpt,
// where a word would show up without having been understood.
func prose(incident *report.Incident, a *report.Affected) string {
	parts := []string{incident.Summary, incident.Culprit.Name, a.Summary}
	for _, e := range incident.Evidence {
		parts = append(parts, e.Text)
	}
	for _, step := range incident.Fix {
		parts = append(parts, step.Text, step.Command)
	}
	if a.Force != nil {
		parts = append(parts, a.Force.Reason)
	}
	if a.Deletion != nil {
		parts = append(parts, a.Deletion.BegunBy)
		parts = append(parts, a.Deletion.Finalizers...)
		for _, e := range a.Deletion.Endpoints {
			parts = append(parts, e.Service)
		}
	}
	return strings.ToLower(strings.Join(parts, "\n"))
}
