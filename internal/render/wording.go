package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/podcause/podcause/report"
)

// fact is a labelled sentence about an incident. Every format lays out the same
// facts, and escapes Text in its own way. An empty label continues the last one.
type fact struct{ Label, Text string }

var marks = map[report.Severity]string{report.Error: "✗", report.Warning: "!", report.Info: "·"}

func asStrings[S ~string](list []S) []string {
	out := make([]string, len(list))
	for i, item := range list {
		out[i] = string(item)
	}
	return out
}

func nameOf(ref report.Ref) string {
	if ref.Kind == "Pod" {
		return ref.Path()
	}
	name := strings.ToLower(ref.Kind) + "/" + ref.Name
	if ref.Namespace != "" {
		name += " in " + ref.Namespace
	}
	return name
}

// namedVictim is the deleted pod that was asked about, when the incident describes another object.
func namedVictim(r *report.Report, in *report.Incident) *report.Affected {
	i := slices.IndexFunc(in.Affected, func(a report.Affected) bool { return r.Focus != nil && a.Ref == *r.Focus })
	if i < 0 || in.Affected[i].Ref == in.Affected[0].Ref || in.Affected[i].Deletion == nil {
		return nil
	}
	return &in.Affected[i]
}

// sourceOf names where evidence is from, and whose it is unless it is the lead's.
// The log of a pod that is not affected, such as a controller's, says which.
func sourceOf(in *report.Incident, e report.Evidence) string {
	kind := string(e.Kind)
	if owner := cmp.Or(e.Of, new(in.Affected[0].Entry())); e.Kind == report.Log && e.Object != owner.Ref {
		kind = e.Source
	}
	if whose := ownerOf(in, e); whose != "" {
		return kind + " (" + whose + ")"
	}
	return kind
}

// ownerOf names the entry that evidence is about, by what sets it apart from the lead.
func ownerOf(in *report.Incident, e report.Evidence) string {
	lead := &in.Affected[0]
	if e.Of == nil || *e.Of == lead.Entry() {
		return ""
	}
	ref := e.Of.Ref
	if ref.Namespace == lead.Namespace {
		ref.Namespace = ""
	}
	name := nameOf(ref)
	if e.Of.Ref == lead.Ref && e.Of.Container != "" {
		name = "container " + e.Of.Container
	}
	if slices.ContainsFunc(in.Affected, func(a report.Affected) bool { return a.Entry() == *e.Of && a.VictimOf != nil }) {
		return "victim " + name
	}
	return name
}

var contrastLabels = map[report.SourceKind]string{report.Rollout: "Changed", report.Placement: "Where"}

// contrasts tell how the failing pod differs from those that work.
func contrasts(in *report.Incident) (facts []fact) {
	for _, e := range in.Evidence {
		label := contrastLabels[e.Kind]
		if label != "" && !slices.ContainsFunc(facts, func(f fact) bool { return f.Label == label }) {
			text := e.Text
			if whose := ownerOf(in, e); whose != "" {
				text = whose + ": " + text
			}
			facts = append(facts, fact{label, text})
		}
	}
	return facts
}

// victim is a workload whose pods fail in the same way.
type victim struct {
	ref     report.Ref
	summary string
	pods    int
}

// othersOf names the rest of the culprit's pods, and groups its victims by workload.
func othersOf(in *report.Incident) (alike []string, victims []victim) {
	lead, position := &in.Affected[0], map[victim]int{}
	for _, a := range in.Affected[1:] {
		if a.Cause == lead.Cause && a.Ref != lead.Ref {
			alike = append(alike, nameOf(a.Ref))
			continue
		}
		v := victim{ref: *cmp.Or(a.Workload, &a.Ref), summary: a.Summary}
		if _, seen := position[v]; !seen {
			position[v], victims = len(victims), append(victims, v)
		}
		victims[position[v]].pods++
	}
	return slices.Compact(alike), victims
}

const namesListed = 10

func also(in *report.Incident, alike []string) string {
	unexamined, note := 0, ""
	for i := range in.Affected {
		if a := &in.Affected[i]; a.Unexamined && a.Cause == in.Affected[0].Cause && a.Ref != in.Affected[0].Ref {
			unexamined++
		}
	}
	if unexamined > 0 {
		note = fmt.Sprintf(" (%d not examined)", min(unexamined, len(alike)))
	}
	return fmt.Sprintf("%d more%s: %s", len(alike), note, strings.Join(alike[:min(len(alike), namesListed)], ", "))
}

func (v victim) describe(lead *report.Affected) string {
	name := strings.ToLower(v.ref.Kind) + "/" + v.ref.Name
	if v.ref.Namespace != lead.Namespace && v.ref.Namespace != "" {
		name += " in " + v.ref.Namespace
	}
	if v.pods > 1 {
		name += fmt.Sprintf(" (%d pods)", v.pods)
	}
	return name + ": " + v.summary
}

func instruction(step report.Step) string {
	if step.Node != "" {
		return step.Text + " On " + step.Node + ":"
	}
	return step.Text
}

var forceAnswers = map[report.Verdict]string{report.Safe: "Safe.", report.Unsafe: "No.", report.Useless: "No use.", report.Undecided: "Unknown."}

func forceVerdict(a *report.Affected) []fact {
	if a.Force == nil {
		return nil
	}
	return []fact{{"Force?", forceAnswers[a.Force.Verdict] + " " + a.Force.Reason}}
}

func conclusion(in *report.Incident) string {
	text := fmt.Sprintf("%s, %s", in.Cause, in.Confidence)
	if next := in.Affected[0].Next; len(next) > 0 {
		text += "; then " + strings.Join(asStrings(next), ", ")
	}
	return text
}
