package diagnose

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var exitsCleanly = &Cause{
	ID: "exits-cleanly",
	Doc: Doc{
		Title: "It exits 0 by itself, under a policy that restarts it",
		Meaning: `The command finishes: a shell with no input, a one-off task, or a server that puts itself in
			the background. The kubelet restarts it and backs off as it does for a crash.`,
		Confirm: `The exit code is 0, no probe or hook ended the run, and the log reports no failure.
			That rests on what the log lacks, so it is never confirmed.`,
		Fix: `Run a command that lasts, in the foreground. For work that ends, use a Job.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		e, o := p.ending(), p.read()
		if e.by != itself || e.run == nil || e.run.ExitCode != 0 || o.fatal() || tabled(p.pod) && e.run.Reason != "Completed" {
			return
		}
		f := Finding{Confidence: report.Likely, Summary: "its command finishes with exit 0, and is restarted"}
		hooks := p.container.Lifecycle
		killable := partial(p.pod) || p.container.LivenessProbe != nil || p.container.StartupProbe != nil || hooks != nil && hooks.PostStart != nil
		lasted, _ := podstate.Lifetime(e.run)
		switch {
		// Without the Events and the log, a probe's kill looks the same.
		case !o.log.Present() && p.outlivedAProbe(lasted) && !p.podEvents(p.pod).Present():
			return
		case killable && !p.podEvents(p.pod).Present(), !o.log.Present():
			f.Confidence = report.Possible
		}
		if command := slices.Concat(p.container.Command, p.container.Args); len(command) > 0 {
			f.prove(p.here("spec", "it runs %s", commandText(command)))
		} else if tabled(p.pod) {
			f.prove(p.here("status", "reason Completed, and it has been restarted"))
		} else if evidence.ShowsUnset(p.pod) {
			f.prove(p.here("spec", "it runs the default command of %s", p.container.Image))
		}
		if len(o.lines) > 0 {
			f.prove(p.here("log", "its last line: %s", o.lines[len(o.lines)-1]))
		}
		f.advise(step("Run a command that lasts, in the foreground; or make it a Job."))
		p.Report(f)
	},
}

// outlivedAProbe reports whether a run lasted long enough for a probe to have ended it.
func (p *Pass) outlivedAProbe(lasted time.Duration) bool {
	return slices.ContainsFunc([]*corev1.Probe{p.container.LivenessProbe, p.container.StartupProbe}, func(probe *corev1.Probe) bool {
		if probe == nil {
			return false
		}
		least, _ := probeBudget(probe)
		return lasted >= least-time.Second
	})
}
