package crash

import (
	"strings"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var runAsNonRoot = &rule.Cause{
	ID: "run-as-non-root",
	Doc: rule.Doc{
		Title:    "runAsNonRoot is set, but the image runs as root or as a non-numeric user",
		Meaning:  `The pod shows CreateContainerConfigError. The container would run as root, or the image's user is a name, which the kubelet cannot check.`,
		Confirm:  `The kubelet's message says that the container breaks runAsNonRoot.`,
		Fix:      `Set runAsUser to a number other than 0, or give the image a numeric USER.`,
		Statuses: []string{"CreateContainerConfigError"},
	},
	On:         rule.CannotStart,
	SpecFields: specdiff.SecurityContext,
	Check: func(p *rule.Pass) {
		message := lastrun.WaitingMessage(p)
		if !strings.Contains(message, "has runAsNonRoot") && !strings.Contains(message, "breaks non-root policy") {
			return
		}
		f := rule.Finding{Confidence: report.Likely, Summary: "runAsNonRoot is set, but the container would run as root"}
		lastrun.ConfirmFromRuntime(p, &f)
		if strings.Contains(message, "non-numeric") {
			f.Summary = "runAsNonRoot is set, but the image gives its user by name, not by number"
		}
		message, _, _ = strings.Cut(message, " (pod: ")
		f.AddEvidence(p.Evidencef("status", "%s", message))
		f.AddFix(fix.Text("Set runAsUser to the numeric ID of a non-root user that the image works with."))
		p.Report(f)
	},
}
