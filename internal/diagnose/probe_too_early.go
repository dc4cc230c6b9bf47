package diagnose

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

var probeTooEarly = &Cause{
	ID: "probe-too-early",
	Doc: Doc{
		Title: "A probe kills it before it has started",
		Meaning: `The application needs longer to start than the probe allows, so every run is ended at the
			same age. One that handles SIGTERM then exits 0, which looks like a command that finished.`,
		Confirm: `The probe ended the run within its budget, without having passed once, and nothing shows that it asks the wrong thing.`,
		Fix:     `Add a startupProbe with room for the slowest start, or give the one that it has more failures.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		k := p.probeKill()
		if k == nil || k.hadPassed(p) {
			return
		}
		// A server that answers 500 has started, and no delay helps a probe that asks the wrong thing.
		if _, wrong := p.misconfigured(k.kind, k.Probe, k.said()); wrong || serverError.MatchString(k.said()) {
			return
		}
		period, failures := cmp.Or(k.PeriodSeconds, 10), cmp.Or(k.FailureThreshold, 3)
		budget := phrase.Duration(seconds(k.InitialDelaySeconds + period*failures))
		f := k.finding(p, report.Likely, fmt.Sprintf("its %s probe kills it after %s, before it has started", k.kind, budget))
		f.Evidence = append([]report.Evidence{
			p.here("spec", "the probe's budget is %s: a delay of %ds, then %d tries %ds apart", budget, k.InitialDelaySeconds, failures, period),
		}, f.Evidence...)
		k.proveKill(p, &f)
		const tries, pause = 120, 5
		patient := corev1.Probe{ProbeHandler: k.ProbeHandler, TimeoutSeconds: k.TimeoutSeconds, PeriodSeconds: pause, FailureThreshold: max(tries, 2*period*failures/pause)}
		text := "Add a startupProbe with room for its slowest start"
		if k.kind == "startup" {
			text = "Give the startupProbe room for its slowest start"
		}
		f.advise(p.patchContainer(text, tree{"startupProbe": patient}))
		p.Report(f)
	},
}
