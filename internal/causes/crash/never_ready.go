package crash

import (
	"strings"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var neverReady = &rule.Cause{
	ID: "never-ready",
	Doc: rule.Doc{
		Title:   "It runs, and its readiness probe keeps failing",
		Meaning: `Nothing restarts it, and no Service sends it traffic. A rollout waits for it. This is a warning.`,
		Confirm: `It has run for over a minute past its probes' delays and is not ready. A pod that you name gets it at once, if the probe
			is answered with 500 or asks the wrong thing. The report quotes the failure, and shows a wrong port, path or scheme.`,
		Fix:      `Make the probe ask what the application offers, or find what the application waits for.`,
		Statuses: []string{"Running"},
	},
	On:         rule.NotReady,
	SpecFields: specdiff.Probes,
	Check: func(p *rule.Pass) {
		probe := p.Container.ReadinessProbe
		if probe == nil || p.Container.Role == report.InitContainer {
			return
		}
		failure := kube.ContainerEvent(p, p.Container.Name, "Unhealthy", "Readiness probe")
		answer := ""
		if failure != nil {
			_, answer, _ = strings.Cut(failure.Message, ":")
		}
		f, wrong := findProbeMistake(p, "readiness", probe, answer)
		// A server that is still starting refuses, is slow, or answers 503.
		if p.StillStarting && (failure == nil || !wrong && !serverError.MatchString(answer)) {
			return
		}
		if !wrong {
			// What its log complains of says more.
			if p.HasFinding() {
				return
			}
			f = rule.Finding{Confidence: report.Likely, Summary: runningFor(p) + ", and its readiness probe fails"}
			f.AddFix(fix.ContainerLog(p, "See what it waits for:"))
		}
		if failure != nil {
			f.AddEvidence(kube.QuoteEvent(p, failure))
		}
		if !wrong {
			lastrun.AddLastLine(p, &f)
			f.AddEvidence(p.Evidencef("spec", "the probe asks %s", spec.DescribeProbe(probe, p.Container.Container)))
		}
		f.Severity = report.Warning
		p.Report(f)
	},
	Explains: []report.Cause{"dependency-down", "dependency-wrong-port", "dns-failure", "network-policy-blocks", "tls-failure", "credentials-rejected", "rbac-denied", "disk-full"},
}
