package stuck

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/podcause/podcause/internal/admission"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/blame"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var aboutTheCaller = regexp.MustCompile(`(?i)\b(user(name)?s?|service ?accounts?|requester|authori[sz]ed|only \S+( \S+){0,3} (may|can))\b`)

var admissionDenied = &rule.Cause{
	ID: "admission-denied",
	Doc: rule.Doc{
		Title: "A webhook or policy refuses a write that the deletion needs",
		Meaning: `A rule meant for new pods also judges updates or deletes. A pod that breaks it can then
			never lose its finalizer, report its end, or be removed by its kubelet.`,
		Confirm: `A ValidatingAdmissionPolicy is matched against the write, and its expressions are evaluated
			where standard CEL can. A webhook's verdict cannot be seen that way: it is quoted from the
			controller's log, or named as a candidate. With --deep=admission a dry run shows either. A dry run
			carries your identity, so it confirms only a policy that was read and treats the real writer alike, or a
			webhook that the real writer is seen to be refused by too.`,
		Fix:      `Exempt objects that are being deleted, with a match condition on deletionTimestamp. Do not turn the rule off.`,
		Statuses: []string{"Terminating", "Completed", "Error"},
	},
	On:          rule.Terminating,
	Explains:    stageCauses,
	StopsWrites: true,
	Check: func(p *rule.Pass) {
		for _, w := range pendingWrites(p) {
			if f, ok := findDenial(p, w); ok {
				if w.controller != nil {
					f.AddEvidence(describeOwner(p, w.controller))
				}
				f.AddFix(exemptDeletions(p, f.Culprit))
				if f.Confidence != report.Confirmed && !p.Scope.DeepAdmission {
					f.AddFix(fix.Podcause(p, "Prove it with a dry run:", "--deep=admission"))
				}
				p.Report(f)
			}
		}
	},
}

func findDenial(p *rule.Pass, w *write) (rule.Finding, bool) {
	byPolicy := func(name string, confidence report.Confidence) rule.Finding {
		return w.finding(blame.AdmissionRef(blame.PolicyKind, name), confidence, fmt.Sprintf("policy %s refuses %s", name, w.what()))
	}
	byWebhook := func(hook admission.Webhook, confidence report.Confidence) rule.Finding {
		return w.finding(blame.AdmissionRef(hook.Kind, hook.Configuration), confidence, fmt.Sprintf("webhook %s refuses %s", hook.Name, w.what()))
	}
	policy := func(denies admission.Truth) int {
		return slices.IndexFunc(w.policies, func(p admission.Policy) bool { return p.Denies == denies })
	}
	broken := slices.IndexFunc(w.webhooks, func(h admission.Webhook) bool { return h.Refuses == admission.Yes && (!w.accepted || h.ReadsUser) })
	var f rule.Finding
	switch name := w.refusal.Name; {
	case w.refusal.Kind == admission.PolicyDenied || w.refusal.Kind == admission.MutationFailed:
		f = byPolicy(name, refusalConfidence(p, w))
		f.Culprit = blame.PolicyRef(w.refusal)
		f.AddEvidence(rule.WithText(w.proof, "%s: %s", name, w.refusal.Message))
	case w.refusal.Kind == admission.WebhookDenied:
		hook, _ := w.webhook(name)
		f = byWebhook(hook, refusalConfidence(p, w))
		f.AddEvidence(rule.WithText(w.proof, "%s: %s", name, w.refusal.Message))
	case broken >= 0:
		hook := w.webhooks[broken]
		f = byWebhook(hook, report.Likely)
		f.AddEvidence(rule.NewEvidence("webhook", hook.Configuration, "a match condition fails on %s, and it fails closed: %s", w.operation(), hook.Broken))
	// A dry run that passed says nothing of a policy that tells the writers apart.
	case policy(admission.Yes) >= 0 && (!w.accepted || w.policies[policy(admission.Yes)].ReadsUser):
		found := w.policies[policy(admission.Yes)]
		f = byPolicy(found.Name, report.Likely)
		f.AddEvidence(rule.NewEvidence("policy", found.Name, "the pod fails it on %s: %s", w.operation(), found.Message))
	case shouldHaveHappened(p, w) && policy(admission.Maybe) >= 0:
		found := w.policies[policy(admission.Maybe)]
		f = byPolicy(found.Name, report.Possible)
		f.Summary = fmt.Sprintf("policy %s may refuse %s", found.Name, w.what())
		f.AddEvidence(rule.NewEvidence("policy", found.Name, "it judges %s, and could not be evaluated here: %s", w.operation(), found.Message))
	case shouldHaveHappened(p, w) && len(liveWebhooks(p, w, false)) > 0:
		hooks := liveWebhooks(p, w, false)
		f = byWebhook(hooks[0], report.Possible)
		f.Summary = fmt.Sprintf("webhook %s may refuse %s", hooks[0].Name, w.what())
		f.AddEvidence(rule.NewEvidence("webhook", hooks[0].Configuration, "%s is judged by %s", w.operation(), phrase.List(webhookNames(append(hooks, liveWebhooks(p, w, true)...)))))
	default:
		return f, false
	}
	return f, true
}

func exemptDeletions(p *rule.Pass, rule report.Ref) report.Step {
	const condition = "oldObject == null || !has(oldObject.metadata.deletionTimestamp)"
	text := "Exempt objects being deleted. Add to its matchConditions: " + condition
	if rule.Kind == "Webhook" {
		return fix.Text("%s", text)
	}
	return fix.Kubectl(p, text, "", "edit", kube.KubectlName(rule))
}
