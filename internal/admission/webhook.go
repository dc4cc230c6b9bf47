package admission

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Webhook is a validating or mutating webhook, evaluated for one request.
type Webhook struct {
	// Kind and Configuration name the object that defines it.
	Kind, Configuration string
	Name                string
	Mutating            bool
	FailsClosed         bool
	Client              admissionv1.WebhookClientConfig
	// Applies says whether the API server calls it for the request.
	Applies Truth
	// Refuses says whether the API server refuses the request without a call, for the error Broken in a match condition.
	Refuses Truth
	Broken  string
	// ReadsUser is set when either may depend on who writes, or differ for a dry run.
	ReadsUser bool
}

// Webhooks evaluates every webhook for a request, mutating ones first, as the API server calls them.
func Webhooks(r *Request, mutating []*admissionv1.MutatingWebhookConfiguration, validating []*admissionv1.ValidatingWebhookConfiguration) []Webhook {
	var out []Webhook
	for _, config := range mutating {
		for i := range config.Webhooks {
			h := &config.Webhooks[i]
			hook := Webhook{Kind: "MutatingWebhookConfiguration", Configuration: config.Name, Name: h.Name, Mutating: true, FailsClosed: failsClosed(h.FailurePolicy), Client: h.ClientConfig}
			out = append(out, hook.evaluate(r, h.Rules, h.ObjectSelector, h.NamespaceSelector, h.MatchConditions))
		}
	}
	for _, config := range validating {
		for i := range config.Webhooks {
			h := &config.Webhooks[i]
			hook := Webhook{Kind: "ValidatingWebhookConfiguration", Configuration: config.Name, Name: h.Name, FailsClosed: failsClosed(h.FailurePolicy), Client: h.ClientConfig}
			out = append(out, hook.evaluate(r, h.Rules, h.ObjectSelector, h.NamespaceSelector, h.MatchConditions))
		}
	}
	return out
}

func (w Webhook) evaluate(r *Request, rules []admissionv1.RuleWithOperations, object, namespace *metav1.LabelSelector, conditions []admissionv1.MatchCondition) Webhook {
	w.ReadsUser = readsUser(conditions, nil, nil)
	if r == nil || !slices.ContainsFunc(rules, r.matchesRule) {
		return w
	}
	if w.Applies = r.matchesSelectors(object, namespace); w.Applies == No || len(conditions) == 0 {
		return w
	}
	meets, broken := newScope(r).meets(conditions)
	w.Applies = min(w.Applies, meets)
	if broken != "" {
		if w.FailsClosed {
			w.Refuses, w.Broken = w.Applies, broken
		}
		w.Applies = No
	}
	return w
}

// TrustEnded returns when the last certificate in the webhook's CA bundle
// expired. After that the API server can trust no answer from it.
func (w Webhook) TrustEnded(now time.Time) (time.Time, bool) {
	var last time.Time
	for block, rest := pem.Decode(w.Client.CABundle); block != nil; block, rest = pem.Decode(rest) {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil && cert.NotAfter.After(last) {
			last = cert.NotAfter
		}
	}
	return last, !last.IsZero() && last.Before(now)
}

// Find returns the webhook of a name, evaluated for no request.
func Find(name string, mutating []*admissionv1.MutatingWebhookConfiguration, validating []*admissionv1.ValidatingWebhookConfiguration) (Webhook, bool) {
	all := Webhooks(nil, mutating, validating)
	if i := slices.IndexFunc(all, func(h Webhook) bool { return h.Name == name }); i >= 0 {
		return all[i], true
	}
	return Webhook{}, false
}
