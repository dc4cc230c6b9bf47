package diagnose

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/admission"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

const policyKind = "ValidatingAdmissionPolicy"

func admissionRef(kind, name string) report.Ref {
	return report.Ref{APIGroup: admissionv1.GroupName, Kind: kind, Name: name}
}

func policyRef(refusal admission.Refusal) report.Ref {
	if refusal.Kind == admission.MutationFailed {
		return admissionRef("MutatingAdmissionPolicy", refusal.Name)
	}
	return admissionRef(policyKind, refusal.Name)
}

func webhookNames(hooks []admission.Webhook) []string {
	names := make([]string, len(hooks))
	for i, h := range hooks {
		names[i] = h.Name
	}
	return names
}

// blameAdmission completes a finding on a write that a controller was seen to be refused.
func (p *Pass) blameAdmission(f *Finding, refusal admission.Refusal, what string) {
	if refusal.Kind == admission.PolicyDenied || refusal.Kind == admission.MutationFailed {
		f.Summary, f.Culprit = fmt.Sprintf("policy %s refuses %s", refusal.Name, what), policyRef(refusal)
		f.advise(step("Meet policy %s, or exempt this case from it.", refusal.Name))
		return
	}
	hook, found := admission.Find(refusal.Name, evidence.Seen(evidence.MutatingWebhooks.All(p.Reader, "")), evidence.Seen(evidence.ValidatingWebhooks.All(p.Reader, "")))
	if found {
		f.Culprit = admissionRef(hook.Kind, hook.Configuration)
	} else {
		// It may have been removed since the controller last tried.
		f.Confidence = f.Confidence.AtMost(report.Likely)
	}
	if refusal.Kind != admission.CallFailed {
		f.Summary = fmt.Sprintf("webhook %s refuses %s", refusal.Name, what)
		f.advise(step("Meet the rule of webhook %s, or exempt this case from it.", refusal.Name))
		return
	}
	f.Summary = fmt.Sprintf("dead webhook %s blocks %s", refusal.Name, what)
	if service := hook.Client.Service; found && service != nil && p.kind == evidence.Namespaces.Type && service.Namespace == p.ref.Name {
		f.prove(seen("webhook "+hook.Configuration, "its Service %s is in this namespace, where nothing can be created any more", service.Name))
		f.advise(p.kubectl("Its server cannot come back, so delete its configuration. This turns off every webhook in it:", "", "delete", argument(f.Culprit)))
		return
	}
	if !found || !p.explainSilence(f, hook) {
		f.advise(step("Repair the server or the certificate of webhook %s.", refusal.Name))
	}
}

// explainSilence reports whether a webhook is seen to be unable to answer, and adds why to a finding.
func (p *Pass) explainSilence(f *Finding, hook admission.Webhook) bool {
	if ended, expired := hook.TrustEnded(p.now); expired {
		f.prove(seen("webhook "+hook.Configuration, "the CA certificate of %s expired %s", hook.Name, p.ago(ended)))
		f.advise(step("Renew the webhook's certificate and its caBundle."))
		return true
	}
	target := hook.Client.Service
	if target == nil {
		return false
	}
	name, source := p.qualified(target.Namespace, target.Name), "service "+target.Namespace+"/"+target.Name
	found := evidence.Services.Get(p.Reader, target.Namespace, target.Name)
	if found.Absent() {
		f.prove(seen(source, "%s does not exist", name))
		f.advise(step("Reinstall the webhook's server, with its Service %s.", name))
		return true
	}
	service, ok := found.Get()
	if !ok || service.Spec.Type == corev1.ServiceTypeExternalName {
		return false
	}
	if target.Port != nil && !slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == *target.Port }) {
		f.prove(seen(source, "%s has no port %d", name, *target.Port))
		f.advise(step("Point the webhook at a port that Service %s has.", name))
		return true
	}
	b := p.backendOf(service)
	if !p.down(b) {
		return false
	}
	p.explainOutage(f, b)
	return true
}
