package diagnose

import (
	"strings"

	"github.com/podcause/podcause/report"
)

var neverReady = &Cause{
	ID: "never-ready",
	Doc: Doc{
		Title:   "It runs, and its readiness probe keeps failing",
		Meaning: `Nothing restarts it, and no Service sends it traffic. A rollout waits for it. This is a warning.`,
		Confirm: `It has run for over a minute past its probes' delays and is not ready. A pod that you name gets it at once, if the probe
			is answered with 500 or asks the wrong thing. The report quotes the failure, and shows a wrong port, path or scheme.`,
		Fix: `Make the probe ask what the application offers, or find what the application waits for.`,
	},
	On: unready,
	Check: func(p *Pass) {
		probe := p.container.ReadinessProbe
		if probe == nil || p.container.Role == report.InitContainer {
			return
		}
		failure := p.containerEvent(p.container.Name, "Unhealthy", "Readiness probe")
		answer := ""
		if failure != nil {
			_, answer, _ = strings.Cut(failure.Message, ":")
		}
		f, wrong := p.misconfigured("readiness", probe, answer)
		// A server that is still starting refuses, is slow, or answers 503.
		if p.early && (failure == nil || !wrong && !serverError.MatchString(answer)) {
			return
		}
		if !wrong {
			// What its log complains of says more.
			if p.explained() {
				return
			}
			f = Finding{Confidence: report.Likely, Summary: p.runningFor() + ", and its readiness probe fails"}
			f.advise(p.readLog("See what it waits for:"))
		}
		if failure != nil {
			f.prove(p.quoteEvent(failure))
		}
		if o := p.read(); !wrong && len(o.lines) > 0 {
			f.prove(p.here("log", "its last line: %s", o.lines[len(o.lines)-1]))
		}
		if !wrong {
			f.prove(p.here("spec", "the probe asks %s", describeProbe(probe, p.container.Container)))
		}
		f.Severity = report.Warning
		p.Report(f)
	},
	Explains: []report.Cause{"dependency-down", "dependency-wrong-port", "dns-failure", "network-policy-blocks", "tls-failure", "credentials-rejected", "rbac-denied", "disk-full"},
}
