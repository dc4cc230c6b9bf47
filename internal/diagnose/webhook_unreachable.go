package diagnose

import (
	"fmt"

	"github.com/podcause/podcause/internal/admission"
	"github.com/podcause/podcause/report"
)

var webhookUnreachable = &Cause{
	ID: "webhook-unreachable",
	Doc: Doc{
		Title: "A fail-closed webhook on a write that the deletion needs does not answer",
		Meaning: `A deletion needs the kubelet's status update, its final delete, and an update for each
			finalizer. A webhook with failurePolicy Fail that matches one of them blocks it for as long as the
			webhook is down. No Event says so.`,
		Confirm: `The webhook's rules, selectors and conditions match the write, and its Service is missing or
			has no ready endpoints, or its CA has expired. With --deep=admission a dry run proves it, and also
			finds time-outs and bad certificates.`,
		Fix: `Bring the webhook's server back. If it was uninstalled, delete its configuration too.`,
	},
	On:          deleting,
	Explains:    stageCauses,
	StopsWrites: true,
	Check: func(p *Pass) {
		for _, w := range p.writes() {
			if w.refusal.Kind == admission.CallFailed {
				hook, _ := w.webhook(w.refusal.Name)
				f := unanswered(w, hook, p.sureOf(w))
				f.prove(seen(w.proof.Source, "%s: %s", hook.Name, w.refusal.Message))
				if !p.explainSilence(&f, hook) {
					f.advise(step("Repair the server or the certificate of webhook %s.", hook.Name))
				}
				p.reportWebhook(f, w, hook)
				continue
			}
			for _, hook := range w.webhooks {
				if w.accepted && !hook.ReadsUser || !hook.FailsClosed || hook.Applies == admission.No {
					continue
				}
				f := unanswered(w, hook, report.Likely)
				if hook.Applies == admission.Maybe {
					f.Confidence = report.Possible
				}
				if p.explainSilence(&f, hook) {
					p.reportWebhook(f, w, hook)
					break
				}
			}
		}
	},
}

func unanswered(w *write, hook admission.Webhook, confidence report.Confidence) Finding {
	return w.finding(admissionRef(hook.Kind, hook.Configuration), confidence, fmt.Sprintf("dead webhook %s blocks %s", hook.Name, w.what()))
}

func (p *Pass) reportWebhook(f Finding, w *write, hook admission.Webhook) {
	f.prove(seen("webhook "+hook.Configuration, "%s gets %s and fails closed", hook.Name, w.rule()))
	if w.controller != nil {
		f.prove(p.describeOwner(w.controller))
	}
	if hook.Kind != "Webhook" {
		f.advise(p.kubectl("If its server was uninstalled, delete what is left. This turns off every webhook in it:", "", "delete", argument(f.Culprit)))
	}
	p.Report(f)
}
