package stuck

import (
	"fmt"

	"github.com/podcause/podcause/internal/admission"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/blame"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var webhookUnreachable = &rule.Cause{
	ID: "webhook-unreachable",
	Doc: rule.Doc{
		Title: "A fail-closed webhook on a write that the deletion needs does not answer",
		Meaning: `A deletion needs the kubelet's status update, its final delete, and an update for each
			finalizer. A webhook with failurePolicy Fail that matches one of them blocks it for as long as the
			webhook is down. No Event says so.`,
		Confirm: `The webhook's rules, selectors and conditions match the write, and its Service is missing or
			has no ready endpoints, or its CA has expired. With --deep=admission a dry run proves it, and also
			finds time-outs and bad certificates.`,
		Fix:      `Bring the webhook's server back. If it was uninstalled, delete its configuration too.`,
		Statuses: []string{"Terminating", "Completed", "Error"},
	},
	On:          rule.Terminating,
	Explains:    stageCauses,
	StopsWrites: true,
	Check: func(p *rule.Pass) {
		for _, w := range pendingWrites(p) {
			if w.refusal.Kind == admission.CallFailed {
				hook, _ := w.webhook(w.refusal.Name)
				f := deadWebhookFinding(w, hook, refusalConfidence(p, w))
				f.AddEvidence(rule.WithText(w.proof, "%s: %s", hook.Name, w.refusal.Message))
				if !blame.DeadWebhook(p, &f, hook) {
					f.AddFix(fix.Text("Repair the server or the certificate of webhook %s.", hook.Name))
				}
				reportWebhook(p, f, w, hook)
				continue
			}
			for _, hook := range w.webhooks {
				if w.accepted && !hook.ReadsUser || !hook.FailsClosed || hook.Applies == admission.No {
					continue
				}
				f := deadWebhookFinding(w, hook, report.Likely)
				if hook.Applies == admission.Maybe {
					f.Confidence = report.Possible
				}
				if blame.DeadWebhook(p, &f, hook) {
					reportWebhook(p, f, w, hook)
					break
				}
			}
		}
	},
}

func deadWebhookFinding(w *write, hook admission.Webhook, confidence report.Confidence) rule.Finding {
	return w.finding(blame.AdmissionRef(hook.Kind, hook.Configuration), confidence, fmt.Sprintf("dead webhook %s blocks %s", hook.Name, w.what()))
}

func reportWebhook(p *rule.Pass, f rule.Finding, w *write, hook admission.Webhook) {
	f.AddEvidence(rule.NewEvidence("webhook", hook.Configuration, "%s gets %s and fails closed", hook.Name, w.operation()))
	if w.controller != nil {
		f.AddEvidence(describeOwner(p, w.controller))
	}
	if hook.Kind != "Webhook" {
		f.AddFix(fix.Kubectl(p, "If its server was uninstalled, delete what is left. This turns off every webhook in it:", "", "delete", kube.KubectlName(f.Culprit)))
	}
	p.Report(f)
}
