package diagnose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/admission"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/report"
)

// stageCauses are those that only say where a deletion stands, which a refused write explains.
var stageCauses = []report.Cause{"within-grace", "kill-failing", "volume-teardown-stuck", "finalizer-pending"}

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
	On:       deleting,
	Explains: stageCauses,
	Check: func(p *Pass) {
		for _, w := range p.writes() {
			if w.refusal.Kind == admission.CallFailed {
				hook, _ := w.webhook(w.refusal.Name)
				f := unanswered(w, hook, w.certainty)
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

// explainSilence reports whether a webhook is seen to be unable to answer, and adds why to a finding.
func (p *Pass) explainSilence(f *Finding, hook admission.Webhook) bool {
	if ended, expired := hook.TrustEnded(p.now); expired {
		f.prove(seen("webhook "+hook.Configuration, "the CA certificate of %s expired %s ago", hook.Name, p.since(ended)))
		f.advise(step("Renew the webhook's certificate and its caBundle."))
		return true
	}
	target := hook.Client.Service
	if target == nil {
		return false
	}
	name, source := p.qualified(target.Namespace, target.Name), "service "+target.Namespace+"/"+target.Name
	service := evidence.Services.Get(p.Reader, target.Namespace, target.Name)
	if service.Absent() {
		f.prove(seen(source, "%s does not exist", name))
		f.advise(step("Reinstall the webhook's server, with its Service %s.", name))
		return true
	}
	if !service.Present() || service.Value.Spec.Type == corev1.ServiceTypeExternalName {
		return false
	}
	if target.Port != nil && !slices.ContainsFunc(service.Value.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == *target.Port }) {
		f.prove(seen(source, "%s has no port %d", name, *target.Port))
		f.advise(step("Point the webhook at a port that Service %s has.", name))
		return true
	}
	b := p.backendOf(service.Value)
	if !p.down(b) {
		return false
	}
	p.explainOutage(f, b)
	return true
}
