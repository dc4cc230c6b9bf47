package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

// stateFacts says how far a deletion has come, or how a container fails.
func stateFacts(r *report.Report, in *report.Incident, a *report.Affected) []fact {
	switch {
	case a.Deletion != nil:
		return deletionFacts(r, in, a)
	case a.Restarts != nil:
		return restartFacts(a)
	}
	return nil
}

// timeToDeadline measures the report's moment against a deletion's deadline.
func timeToDeadline(r *report.Report, d *report.Deletion) string {
	switch {
	case !phrase.Recorded(d.Deadline):
		return "its deadline is not known"
	case d.Deadline.After(r.ObservedAt):
		return phrase.Between(r.ObservedAt, d.Deadline) + " before its deadline"
	}
	return phrase.Between(d.Deadline, r.ObservedAt) + " past its deadline"
}

func deletionFacts(r *report.Report, in *report.Incident, a *report.Affected) []fact {
	d := a.Deletion
	label, text := "Stuck", timeToDeadline(r, d)+", at "+string(a.Stage)
	if in.Severity == report.Info {
		label = "Leaving"
	}
	if d.ShownAs != "" {
		text += fmt.Sprintf(" (kubectl shows %q)", d.ShownAs)
	}
	facts := []fact{{label, text}}
	if d.BegunBy != "" {
		facts = append(facts, fact{"Begun by", d.BegunBy})
	}
	return facts
}

func deletionDetails(a *report.Affected) []fact {
	d := a.Deletion
	if d == nil {
		return nil
	}
	var facts []fact
	if phrase.Recorded(d.Deadline) {
		facts = append(facts, fact{"Deadline", fmt.Sprintf("%s, grace period of %ds included", d.Deadline.Format(time.RFC3339), d.GracePeriodSeconds)})
	}
	if len(d.Finalizers) > 0 {
		facts = append(facts, fact{"Holds", "finalizers: " + strings.Join(d.Finalizers, ", ")})
	}
	for _, e := range d.Endpoints {
		state := "no longer serves"
		if e.Serving {
			state = "still drains for"
		}
		facts = append(facts, fact{"Traffic", fmt.Sprintf("it %s Service %s", state, e.Service)})
	}
	return facts
}

func describeRun(run report.Run) string {
	switch lasted := run.FinishedAt.Sub(run.StartedAt); {
	case !phrase.Recorded(run.StartedAt) && run.Reason == "StartError":
		return "its process never starts"
	case !phrase.Recorded(run.StartedAt) || !phrase.Recorded(run.FinishedAt):
		return fmt.Sprintf("exit %d", run.ExitCode)
	case lasted < time.Second:
		return fmt.Sprintf("exit %d after under a second", run.ExitCode)
	default:
		return fmt.Sprintf("exit %d after %s", run.ExitCode, phrase.Duration(lasted))
	}
}

func containerOf(a *report.Affected) string {
	if a.Container == "" {
		return "a container"
	}
	return map[report.Role]string{report.InitContainer: "init container ", report.Sidecar: "sidecar ", "": "container "}[a.Role] + a.Container
}

func restartFacts(a *report.Affected) []fact {
	switch r, who := a.Restarts, containerOf(a); {
	case len(r.Runs) > 0:
		return []fact{{"Crash", fmt.Sprintf("%s: %s, %s", who, phrase.Count(r.Count, "restart"), describeRun(r.Runs[len(r.Runs)-1]))}}
	case r.Count > 0:
		return []fact{{"Crash", who + ": " + phrase.Count(r.Count, "restart")}}
	case a.Container+r.Waiting != "":
		return []fact{{"Start", who + ": " + cmp.Or(r.Waiting, "running")}}
	}
	return nil
}

func history(r *report.Report, a *report.Affected) (facts []fact) {
	if a.Restarts == nil || len(a.Restarts.Runs) == 0 {
		return nil
	}
	label := "History"
	for _, run := range a.Restarts.Runs {
		text := fmt.Sprintf("%s (%s)", describeRun(run), run.Reason)
		if phrase.Recorded(run.FinishedAt) {
			text = phrase.Ago(run.FinishedAt, r.ObservedAt) + ": " + text
		}
		facts = append(facts, fact{label, text})
		label = ""
	}
	if a.Restarts.Waiting != "" {
		facts = append(facts, fact{"", "now: waiting (" + a.Restarts.Waiting + ")"})
	}
	return facts
}
