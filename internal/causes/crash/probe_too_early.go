package crash

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var probeTooEarly = &rule.Cause{
	ID: "probe-too-early",
	Doc: rule.Doc{
		Title: "A liveness or startup probe kills the application before it has started",
		Meaning: `The pod shows Running with a growing restart count, or CrashLoopBackOff. The application needs longer to start than the probe allows, so it
			is always killed at the same age. If it handles SIGTERM it exits 0, which looks like a command that finished.`,
		Confirm:  `The probe never passed, it killed the container as soon as its settings allowed, and nothing shows that it is misconfigured.`,
		Fix:      `Add a startupProbe that allows for the slowest start, or raise the failureThreshold of the existing one.`,
		Statuses: []string{"CrashLoopBackOff", "Running"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Probes,
	Check: func(p *rule.Pass) {
		kill := lastrun.ProbeKillOf(p)
		if kill == nil || kill.HadPassed(p) {
			return
		}
		// A server that answers 500 has started, and no delay helps a misconfigured probe.
		if _, misconfigured := findProbeMistake(p, kill.Kind, kill.Probe, kill.FailureMessage()); misconfigured || serverError.MatchString(kill.FailureMessage()) {
			return
		}
		period, failures := cmp.Or(kill.PeriodSeconds, 10), cmp.Or(kill.FailureThreshold, 3)
		allowed := phrase.Duration(kube.Seconds(kill.InitialDelaySeconds + period*failures))
		f := kill.NewFinding(p, report.Likely, fmt.Sprintf("the %s probe kills the app after %s, before it has started", kill.Kind, allowed))
		f.Evidence = append([]report.Evidence{
			p.Evidencef("spec", "the probe allows %s: a delay of %ds, then %d attempts %ds apart", allowed, kill.InitialDelaySeconds, failures, period),
		}, f.Evidence...)
		kill.AddKillEvidence(p, &f)
		const tries, pause = 120, 5
		startupProbe := corev1.Probe{ProbeHandler: kill.ProbeHandler, TimeoutSeconds: kill.TimeoutSeconds, PeriodSeconds: pause, FailureThreshold: max(tries, 2*period*failures/pause)}
		text := "Add a startupProbe that allows for the slowest start"
		if kill.Kind == "startup" {
			text = "Give the startupProbe enough time for the slowest start"
		}
		f.AddFix(fix.PatchContainer(p, text, fix.Fields{"startupProbe": startupProbe}))
		p.Report(f)
	},
}
