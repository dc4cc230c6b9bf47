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
		Title: "runAsNonRoot rejects the image's user",
		Meaning: `The image runs as root, or as a user given by name, which the kubelet cannot check. The status is
			CreateContainerConfigError, as for a missing ConfigMap.`,
		Confirm:  `The kubelet's message says so.`,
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
		f := rule.Finding{Confidence: report.Likely, Summary: "runAsNonRoot is set, and it would run as root"}
		lastrun.ConfirmFromRuntime(p, &f)
		if strings.Contains(message, "non-numeric") {
			f.Summary = "runAsNonRoot is set, and the image's user is a name"
		}
		message, _, _ = strings.Cut(message, " (pod: ")
		f.AddEvidence(p.Evidencef("status", "%s", message))
		f.AddFix(fix.Text("Set runAsUser to the number of a user that the image works with."))
		p.Report(f)
	},
}
