package diagnose

import (
	"strings"

	"github.com/podcause/podcause/report"
)

var runAsNonRoot = &Cause{
	ID: "run-as-non-root",
	Doc: Doc{
		Title: "runAsNonRoot rejects the image's user",
		Meaning: `The image runs as root, or as a user given by name, which the kubelet cannot check. The status is
			CreateContainerConfigError, as for a missing ConfigMap.`,
		Confirm: `The kubelet's message says so.`,
		Fix:     `Set runAsUser to a number other than 0, or give the image a numeric USER.`,
	},
	On: unstartable,
	Check: func(p *Pass) {
		message := p.waitingMessage()
		if !strings.Contains(message, "has runAsNonRoot") && !strings.Contains(message, "breaks non-root policy") {
			return
		}
		f := Finding{Confidence: report.Likely, Summary: "runAsNonRoot is set, and it would run as root"}
		p.confirmFromRuntime(&f)
		if strings.Contains(message, "non-numeric") {
			f.Summary = "runAsNonRoot is set, and the image's user is a name"
		}
		message, _, _ = strings.Cut(message, " (pod: ")
		f.prove(p.here("status", "%s", message))
		f.advise(step("Set runAsUser to the number of a user that the image works with."))
		p.Report(f)
	},
}
