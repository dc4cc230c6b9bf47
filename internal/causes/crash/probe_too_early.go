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
		Title: "A probe kills it before it has started",
		Meaning: `The application needs longer to start than the probe allows, so every run is ended at the
			same age. One that handles SIGTERM then exits 0, which looks like a command that finished.`,
		Confirm:  `The probe ended the run within its budget, without having passed once, and nothing shows that it asks the wrong thing.`,
		Fix:      `Add a startupProbe with room for the slowest start, or give the one that it has more failures.`,
		Statuses: []string{"CrashLoopBackOff", "Running"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Probes,
	Check: func(p *rule.Pass) {
		k := lastrun.ProbeKillOf(p)
		if k == nil || k.HadPassed(p) {
			return
		}
		// A server that answers 500 has started, and no delay helps a probe that asks the wrong thing.
		if _, wrong := findProbeMistake(p, k.Kind, k.Probe, k.FailureMessage()); wrong || serverError.MatchString(k.FailureMessage()) {
			return
		}
		period, failures := cmp.Or(k.PeriodSeconds, 10), cmp.Or(k.FailureThreshold, 3)
		budget := phrase.Duration(kube.Seconds(k.InitialDelaySeconds + period*failures))
		f := k.NewFinding(p, report.Likely, fmt.Sprintf("its %s probe kills it after %s, before it has started", k.Kind, budget))
		f.Evidence = append([]report.Evidence{
			p.Evidencef("spec", "the probe's budget is %s: a delay of %ds, then %d tries %ds apart", budget, k.InitialDelaySeconds, failures, period),
		}, f.Evidence...)
		k.AddKillEvidence(p, &f)
		const tries, pause = 120, 5
		patient := corev1.Probe{ProbeHandler: k.ProbeHandler, TimeoutSeconds: k.TimeoutSeconds, PeriodSeconds: pause, FailureThreshold: max(tries, 2*period*failures/pause)}
		text := "Add a startupProbe with room for its slowest start"
		if k.Kind == "startup" {
			text = "Give the startupProbe room for its slowest start"
		}
		f.AddFix(fix.PatchContainer(p, text, fix.Fields{"startupProbe": patient}))
		p.Report(f)
	},
}
