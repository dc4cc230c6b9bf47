package diagnose

import (
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

var (
	probeTimedOut = regexp.MustCompile(`(?i)timeout|timed out|deadline exceeded`)
	serverError   = regexp.MustCompile(`statuscode: 500`)
)

var probeFailing = &Cause{
	ID: "probe-failing",
	Doc: Doc{
		Title: "A probe kills an application that had been healthy",
		Meaning: `The application starts, serves, and then stops answering or reports itself unhealthy. It may
			be hung, overloaded, throttled by its CPU limit, or passing on the failure of a dependency.`,
		Confirm: `The probe ended a run that had outlived its budget, passed a startup probe, or been Ready; or
			the server was up and answered with an error or too late.`,
		Fix: `Find out why it stops answering. Keep dependencies out of liveness checks, and give a slow check a longer timeout.`,
	},
	On:       crashing,
	Explains: []report.Cause{"probe-too-early"},
	Check: func(p *Pass) {
		k := p.probeKill()
		if k == nil {
			return
		}
		slow := probeTimedOut.MatchString(k.said())
		listening := slices.Contains(p.read().Listening, int(probePort(k.Probe, p.container.Container)))
		summary := fmt.Sprintf("it stops passing its %s probe, and is killed after %s", k.kind, phrase.Duration(k.after))
		if !k.hadPassed(p) {
			if !serverError.MatchString(k.said()) && (!slow || !listening) {
				return
			}
			summary = fmt.Sprintf("it is up, fails its %s probe, and is killed", k.kind)
		}
		f := k.finding(p, report.Likely, summary)
		k.proveKill(p, &f)
		if cpu, limited := p.container.Resources.Limits[corev1.ResourceCPU]; limited {
			f.prove(p.here("spec", "its CPU limit of %s may throttle it past the probe's timeout of %ds", cpu.String(), max(k.TimeoutSeconds, 1)))
			if slow {
				f.advise(step("Raise the CPU limit or the probe's timeoutSeconds."))
			}
		}
		f.advise(p.readLog("Find out why it stops answering:"))
		p.Report(f)
	},
}
