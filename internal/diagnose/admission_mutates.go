package diagnose

import (
	"fmt"

	"github.com/podcause/podcause/internal/admission"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

var admissionMutates = &Cause{
	ID: "admission-mutates",
	Doc: Doc{
		Title: "A mutating webhook spoils a write that the deletion needs",
		Meaning: `An injector that also runs on UPDATE changes the pod's spec, which pods do not allow, or
			puts the finalizer back. The error names no webhook, and failurePolicy Ignore does not help,
			since the webhook answers.`,
		Confirm: `With --deep=admission, a dry run is refused as invalid or returns the finalizer. Otherwise the
			controller's log shows the error, or a controller that has nothing to wait for has not let go. The
			candidates are the mutating webhooks that match the write, and only a sole one is confirmed.`,
		Fix: `Limit the webhook to CREATE, or exempt objects that are being deleted.`,
	},
	On:          deleting,
	Explains:    stageCauses,
	StopsWrites: true,
	Check: func(p *Pass) {
		for _, w := range p.writes() {
			if !w.restored && w.refusal.Kind != admission.MadeInvalid && !p.owed(w) {
				continue
			}
			hooks := p.answering(w, true)
			who := "a mutating webhook"
			if len(hooks) == 1 {
				who = "webhook " + hooks[0].Name
			}
			f := w.finding(report.Ref{}, report.Possible, fmt.Sprintf("%s may spoil %s", who, w.what()))
			switch {
			case w.restored:
				f.Confidence, f.Summary = report.Likely, who+" puts its finalizer back"
				if p.soleMutator(w) && !w.controller.mayBeDown() {
					f.Confidence = report.Confirmed
				}
				f.prove(p.here("dry-run", "%s was removed, and is in the result", w.controller.Finalizer))
			case w.refusal.Kind == admission.MadeInvalid:
				f.Confidence, f.Summary = p.sureOf(w), fmt.Sprintf("%s makes %s invalid", who, w.what())
				f.prove(seen(w.proof.Source, "%s", w.refusal.Message))
			case len(hooks) == 0:
				continue
			}
			if len(hooks) == 0 {
				// A MutatingAdmissionPolicy or a built-in plugin can do the same.
				f.advise(step("Find what mutates pods on UPDATE, and limit it to CREATE."))
			} else {
				f.Culprit = admissionRef(hooks[0].Kind, hooks[0].Configuration)
				f.prove(seen("webhook "+hooks[0].Configuration, "%s is mutated by %s", w.rule(), phrase.List(webhookNames(hooks))))
				f.advise(p.kubectl("Limit the webhook's rule for pods to CREATE:", "", "edit", argument(f.Culprit)))
			}
			if f.Confidence == report.Possible && !p.scope.DeepAdmission {
				f.advise(p.podcause("Prove it with a dry run:", "--deep=admission"))
			}
			p.Report(f)
		}
	},
}
