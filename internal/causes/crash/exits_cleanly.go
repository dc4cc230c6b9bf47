package crash

import (
	"slices"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var exitsCleanly = &rule.Cause{
	ID: "exits-cleanly",
	Doc: rule.Doc{
		Title: "It exits 0 by itself, under a policy that restarts it",
		Meaning: `The command finishes: a shell with no input, a one-off task, or a server that puts itself in
			the background. The kubelet restarts it and backs off as it does for a crash.`,
		Confirm: `The exit code is 0, no probe or hook ended the run, and the log reports no failure.
			That rests on what the log lacks, so it is never confirmed.`,
		Fix:      `Run a command that lasts, in the foreground. For work that ends, use a Job.`,
		Statuses: []string{"CrashLoopBackOff", "Completed"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Command,
	Check: func(p *rule.Pass) {
		e, o := lastrun.TerminationOf(p), lastrun.OutputOf(p)
		if e.By != lastrun.Itself || e.Run == nil || e.Run.ExitCode != 0 || o.Fatal() || kube.FromTableRow(p.Pod) && e.Run.Reason != "Completed" {
			return
		}
		f := rule.Finding{Confidence: report.Likely, Summary: "its command finishes with exit 0, and is restarted"}
		hooks := p.Container.Lifecycle
		killable := kube.Partial(p.Pod) || p.Container.LivenessProbe != nil || p.Container.StartupProbe != nil || hooks != nil && hooks.PostStart != nil
		lasted, _ := podstate.Lifetime(e.Run)
		switch {
		// Without the Events and the log, a probe's kill looks the same.
		case !o.Log.Present() && lastrun.OutlivedAProbe(p, lasted) && !kube.PodEvents(p, p.Pod).Present():
			return
		case killable && !kube.PodEvents(p, p.Pod).Present(), !o.Log.Present():
			f.Confidence = report.Possible
		}
		if command := slices.Concat(p.Container.Command, p.Container.Args); len(command) > 0 {
			f.AddEvidence(p.Evidencef("spec", "it runs %s", spec.CommandText(command)))
		} else if kube.FromTableRow(p.Pod) {
			f.AddEvidence(p.Evidencef("status", "reason Completed, and it has been restarted"))
		} else if evidence.ShowsUnset(p.Pod) {
			f.AddEvidence(p.Evidencef("spec", "it runs the default command of %s", p.Container.Image))
		}
		lastrun.AddLastLine(p, &f)
		f.AddFix(fix.Text("Run a command that lasts, in the foreground; or make it a Job."))
		p.Report(f)
	},
}
