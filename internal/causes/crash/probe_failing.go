package crash

import (
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var (
	probeTimedOut = regexp.MustCompile(`(?i)timeout|timed out|deadline exceeded`)
	serverError   = regexp.MustCompile(`statuscode: 500`)
)

var probeFailing = &rule.Cause{
	ID: "probe-failing",
	Doc: rule.Doc{
		Title: "A probe kills an application that had been healthy",
		Meaning: `The application starts, serves, and then stops answering or reports itself unhealthy. It may
			be hung, overloaded, throttled by its CPU limit, or passing on the failure of a dependency.`,
		Confirm: `The probe ended a run that had outlived its budget, passed a startup probe, or been Ready; or
			the server was up and answered with an error or too late.`,
		Fix:      `Find out why it stops answering. Keep dependencies out of liveness checks, and give a slow check a longer timeout.`,
		Statuses: []string{"CrashLoopBackOff", "Running"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Probes,
	Explains:   []report.Cause{"probe-too-early"},
	Check: func(p *rule.Pass) {
		k := lastrun.ProbeKillOf(p)
		if k == nil {
			return
		}
		slow := probeTimedOut.MatchString(k.FailureMessage())
		listening := slices.Contains(lastrun.OutputOf(p).Listening, int(spec.ProbePort(k.Probe, p.Container.Container)))
		summary := fmt.Sprintf("it stops passing its %s probe, and is killed after %s", k.Kind, phrase.Duration(k.After))
		if !k.HadPassed(p) {
			if !serverError.MatchString(k.FailureMessage()) && (!slow || !listening) {
				return
			}
			summary = fmt.Sprintf("it is up, fails its %s probe, and is killed", k.Kind)
		}
		f := k.NewFinding(p, report.Likely, summary)
		k.AddKillEvidence(p, &f)
		if cpu, limited := p.Container.Resources.Limits[corev1.ResourceCPU]; limited {
			f.AddEvidence(p.Evidencef("spec", "its CPU limit of %s may throttle it past the probe's timeout of %ds", cpu.String(), max(k.TimeoutSeconds, 1)))
			if slow {
				f.AddFix(fix.Text("Raise the CPU limit or the probe's timeoutSeconds."))
			}
		}
		f.AddFix(fix.ContainerLog(p, "Find out why it stops answering:"))
		p.Report(f)
	},
}
