package diagnose

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/podcause/podcause/internal/admission"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

var aboutTheCaller = regexp.MustCompile(`(?i)\b(user(name)?s?|service ?accounts?|requester|authori[sz]ed|only \S+( \S+){0,3} (may|can))\b`)

var admissionDenied = &Cause{
	ID: "admission-denied",
	Doc: Doc{
		Title: "A webhook or policy refuses a write that the deletion needs",
		Meaning: `A rule meant for new pods also judges updates or deletes. A pod that breaks it can then
			never lose its finalizer, report its end, or be removed by its kubelet.`,
		Confirm: `A ValidatingAdmissionPolicy is matched against the write, and its expressions are evaluated
			where standard CEL can. A webhook's verdict cannot be seen that way: it is quoted from the
			controller's log, or named as a candidate. With --deep=admission a dry run shows either. A dry run
			carries your identity, so it confirms only a policy that was read and treats the real writer alike, or a
			webhook that the real writer is seen to be refused by too.`,
		Fix: `Exempt objects that are being deleted, with a match condition on deletionTimestamp. Do not turn the rule off.`,
	},
	On:          deleting,
	Explains:    stageCauses,
	StopsWrites: true,
	Check: func(p *Pass) {
		for _, w := range p.writes() {
			if f, ok := p.denial(w); ok {
				if w.controller != nil {
					f.prove(p.describeOwner(w.controller))
				}
				f.advise(p.exemptDeletions(f.Culprit))
				if f.Confidence != report.Confirmed && !p.scope.DeepAdmission {
					f.advise(p.podcause("Prove it with a dry run:", "--deep=admission"))
				}
				p.Report(f)
			}
		}
	},
}

func (p *Pass) denial(w *write) (Finding, bool) {
	byPolicy := func(name string, confidence report.Confidence) Finding {
		return w.finding(admissionRef(policyKind, name), confidence, fmt.Sprintf("policy %s refuses %s", name, w.what()))
	}
	byWebhook := func(hook admission.Webhook, confidence report.Confidence) Finding {
		return w.finding(admissionRef(hook.Kind, hook.Configuration), confidence, fmt.Sprintf("webhook %s refuses %s", hook.Name, w.what()))
	}
	policy := func(denies admission.Truth) int {
		return slices.IndexFunc(w.policies, func(p admission.Policy) bool { return p.Denies == denies })
	}
	broken := slices.IndexFunc(w.webhooks, func(h admission.Webhook) bool { return h.Refuses == admission.Yes && (!w.accepted || h.ReadsUser) })
	var f Finding
	switch name := w.refusal.Name; {
	case w.refusal.Kind == admission.PolicyDenied || w.refusal.Kind == admission.MutationFailed:
		f = byPolicy(name, p.sureOf(w))
		f.Culprit = policyRef(w.refusal)
		f.prove(seen(w.proof.Source, "%s: %s", name, w.refusal.Message))
	case w.refusal.Kind == admission.WebhookDenied:
		hook, _ := w.webhook(name)
		f = byWebhook(hook, p.sureOf(w))
		f.prove(seen(w.proof.Source, "%s: %s", name, w.refusal.Message))
	case broken >= 0:
		hook := w.webhooks[broken]
		f = byWebhook(hook, report.Likely)
		f.prove(seen("webhook "+hook.Configuration, "a match condition fails on %s, and it fails closed: %s", w.rule(), hook.Broken))
	// A dry run that passed says nothing of a policy that tells the writers apart.
	case policy(admission.Yes) >= 0 && (!w.accepted || w.policies[policy(admission.Yes)].ReadsUser):
		found := w.policies[policy(admission.Yes)]
		f = byPolicy(found.Name, report.Likely)
		f.prove(seen("policy "+found.Name, "the pod fails it on %s: %s", w.rule(), found.Message))
	case p.owed(w) && policy(admission.Maybe) >= 0:
		found := w.policies[policy(admission.Maybe)]
		f = byPolicy(found.Name, report.Possible)
		f.Summary = fmt.Sprintf("policy %s may refuse %s", found.Name, w.what())
		f.prove(seen("policy "+found.Name, "it judges %s, and could not be evaluated here: %s", w.rule(), found.Message))
	case p.owed(w) && len(p.answering(w, false)) > 0:
		hooks := p.answering(w, false)
		f = byWebhook(hooks[0], report.Possible)
		f.Summary = fmt.Sprintf("webhook %s may refuse %s", hooks[0].Name, w.what())
		f.prove(seen("webhook "+hooks[0].Configuration, "%s is judged by %s", w.rule(), phrase.List(webhookNames(append(hooks, p.answering(w, true)...)))))
	default:
		return f, false
	}
	return f, true
}

func (p *Pass) exemptDeletions(rule report.Ref) report.Step {
	const condition = "oldObject == null || !has(oldObject.metadata.deletionTimestamp)"
	text := "Exempt objects being deleted. Add to its matchConditions: " + condition
	if rule.Kind == "Webhook" {
		return step("%s", text)
	}
	return p.kubectl(text, "", "edit", argument(rule))
}
