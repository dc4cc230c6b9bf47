package stuck

import (
	"fmt"

	"github.com/podcause/podcause/internal/admission"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/blame"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var admissionMutates = &rule.Cause{
	ID: "admission-mutates",
	Doc: rule.Doc{
		Title: "A mutating webhook spoils a write that the deletion needs",
		Meaning: `An injector that also runs on UPDATE changes the pod's spec, which pods do not allow, or
			puts the finalizer back. The error names no webhook, and failurePolicy Ignore does not help,
			since the webhook answers.`,
		Confirm: `With --deep=admission, a dry run is refused as invalid or returns the finalizer. Otherwise the
			controller's log shows the error, or a controller that has nothing to wait for has not let go. The
			candidates are the mutating webhooks that match the write, and only a sole one is confirmed.`,
		Fix:      `Limit the webhook to CREATE, or exempt objects that are being deleted.`,
		Statuses: []string{"Terminating", "Completed", "Error"},
	},
	On:          rule.Terminating,
	Explains:    stageCauses,
	StopsWrites: true,
	Check: func(p *rule.Pass) {
		for _, w := range pendingWrites(p) {
			if !w.restored && w.refusal.Kind != admission.MadeInvalid && !shouldHaveHappened(p, w) {
				continue
			}
			hooks := liveWebhooks(p, w, true)
			who := "a mutating webhook"
			if len(hooks) == 1 {
				who = "webhook " + hooks[0].Name
			}
			f := w.finding(report.Ref{}, report.Possible, fmt.Sprintf("%s may spoil %s", who, w.what()))
			switch {
			case w.restored:
				f.Confidence, f.Summary = report.Likely, who+" puts its finalizer back"
				if soleMutator(p, w) && !w.controller.mayBeDown() {
					f.Confidence = report.Confirmed
				}
				f.AddEvidence(p.Evidencef("dry-run", "%s was removed, and is in the result", w.controller.Finalizer))
			case w.refusal.Kind == admission.MadeInvalid:
				f.Confidence, f.Summary = refusalConfidence(p, w), fmt.Sprintf("%s makes %s invalid", who, w.what())
				f.AddEvidence(rule.WithText(w.proof, "%s", w.refusal.Message))
			case len(hooks) == 0:
				continue
			}
			if len(hooks) == 0 {
				// A MutatingAdmissionPolicy or a built-in plugin can do the same.
				f.AddFix(fix.Text("Find what mutates pods on UPDATE, and limit it to CREATE."))
			} else {
				f.Culprit = blame.AdmissionRef(hooks[0].Kind, hooks[0].Configuration)
				f.AddEvidence(rule.NewEvidence("webhook", hooks[0].Configuration, "%s is mutated by %s", w.operation(), phrase.List(webhookNames(hooks))))
				f.AddFix(fix.Kubectl(p, "Limit the webhook's rule for pods to CREATE:", "", "edit", kube.KubectlName(f.Culprit)))
			}
			if f.Confidence == report.Possible && !p.Scope.DeepAdmission {
				f.AddFix(fix.Podcause(p, "Prove it with a dry run:", "--deep=admission"))
			}
			p.Report(f)
		}
	},
}
