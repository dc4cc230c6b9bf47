package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/report"
)

func (s story) state(a *report.Affected) {
	switch {
	case a.Deletion != nil:
		s.deletion(a)
	case a.Restarts != nil:
		s.restarts(a)
	}
}

func (s story) deletion(a *report.Affected) {
	d := a.Deletion
	left := d.Deadline.Sub(s.report.ObservedAt)
	label, text := "Stuck", phrase.Duration(-left)+" past its deadline"
	if left > 0 {
		text = phrase.Duration(left) + " before its deadline"
	}
	if s.Severity == report.Info {
		label = "Leaving"
	}
	text += ", at " + string(a.Stage)
	if d.ShownAs != "" {
		text += fmt.Sprintf(" (kubectl shows %q)", d.ShownAs)
	}
	s.field(label, text)
	if d.BegunBy != "" {
		s.field("Begun by", d.BegunBy)
	}
	if !s.full {
		return
	}
	stages := asStrings(report.DeletionStages)
	if i := slices.Index(report.DeletionStages, a.Stage); i >= 0 {
		stages[i] = s.paint(bold, "["+stages[i]+"]")
	}
	s.line(s.label("Stage") + strings.Join(stages, " > "))
	s.field("Deadline", fmt.Sprintf("%s, grace period of %ds included", d.Deadline.Format(time.RFC3339), d.GracePeriodSeconds))
	if len(d.Finalizers) > 0 {
		s.field("Holds", "finalizers: "+strings.Join(d.Finalizers, ", "))
	}
	for _, e := range d.Endpoints {
		state := "no longer serves"
		if e.Serving {
			state = "still drains for"
		}
		s.field("Traffic", fmt.Sprintf("it %s Service %s", state, e.Service))
	}
}

func describeRun(run report.Run) string {
	switch lasted := run.FinishedAt.Sub(run.StartedAt); {
	case run.StartedAt.IsZero() && run.Reason == "StartError":
		return "its process never starts"
	case run.StartedAt.IsZero() || run.FinishedAt.IsZero():
		return fmt.Sprintf("exit %d", run.ExitCode)
	case lasted < time.Second:
		return fmt.Sprintf("exit %d after under a second", run.ExitCode)
	default:
		return fmt.Sprintf("exit %d after %s", run.ExitCode, phrase.Duration(lasted))
	}
}

func (s story) restarts(a *report.Affected) {
	r := a.Restarts
	who := map[report.Role]string{report.InitContainer: "init container ", report.Sidecar: "sidecar ", "": "container "}[a.Role] + a.Container
	if a.Container == "" {
		who = "a container"
	}
	if len(r.Runs) == 0 && r.Count > 0 {
		s.field("Crash", who+": "+phrase.Count(r.Count, "restart"))
	} else if len(r.Runs) == 0 && a.Container+r.Waiting != "" {
		s.field("Start", who+": "+cmp.Or(r.Waiting, "running"))
	}
	if len(r.Runs) == 0 {
		return
	}
	s.field("Crash", fmt.Sprintf("%s: %s, %s", who, phrase.Count(r.Count, "restart"), describeRun(r.Runs[len(r.Runs)-1])))
	if !s.full {
		return
	}
	label := "History"
	for _, run := range r.Runs {
		s.field(label, fmt.Sprintf("%s ago: %s (%s)", phrase.Duration(s.report.ObservedAt.Sub(run.FinishedAt)), describeRun(run), run.Reason))
		label = ""
	}
	if r.Waiting != "" {
		s.field("", "now: waiting ("+r.Waiting+")")
	}
}
