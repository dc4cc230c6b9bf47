package admission

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func update(subresource string) *Request {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "api", Labels: map[string]string{"app": "api"}, DeletionTimestamp: new(metav1.Unix(1, 0))}}
	return &Request{Operation: admissionv1.Update, Subresource: subresource, Old: pod, New: pod, Namespace: func() *corev1.Namespace { return nil }}
}

func rule(resource string) admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Update},
		Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{resource}},
	}
}

func TestWebhookMatching(t *testing.T) {
	selector := func(key, value string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
	}
	when := func(e string) []admissionv1.MatchCondition { return []admissionv1.MatchCondition{{Expression: e}} }
	for name, tc := range map[string]struct {
		resource, subresource string
		hook                  admissionv1.ValidatingWebhook
		want                  Truth
	}{
		"pods":                     {resource: "pods", want: Yes},
		"a star misses status":     {resource: "*", subresource: "status", want: No},
		"pods/* has status":        {resource: "pods/*", subresource: "status", want: Yes},
		"other labels":             {resource: "pods", hook: admissionv1.ValidatingWebhook{ObjectSelector: selector("app", "web")}, want: No},
		"namespace by name":        {resource: "pods", hook: admissionv1.ValidatingWebhook{NamespaceSelector: selector(corev1.LabelMetadataName, "shop")}, want: Yes},
		"unseen namespace labels":  {resource: "pods", hook: admissionv1.ValidatingWebhook{NamespaceSelector: selector("team", "a")}, want: Maybe},
		"deletions are exempt":     {resource: "pods", hook: admissionv1.ValidatingWebhook{MatchConditions: when("oldObject == null || !has(oldObject.metadata.deletionTimestamp)")}, want: No},
		"an unknown writer counts": {resource: "pods", hook: admissionv1.ValidatingWebhook{MatchConditions: when("request.userInfo.username != 'x'")}, want: Maybe},
	} {
		tc.hook.Rules = []admissionv1.RuleWithOperations{rule(tc.resource)}
		got := Webhooks(update(tc.subresource), nil, []*admissionv1.ValidatingWebhookConfiguration{{Webhooks: []admissionv1.ValidatingWebhook{tc.hook}}})
		if got[0].Applies != tc.want {
			t.Errorf("%s: got %d, want %d", name, got[0].Applies, tc.want)
		}
	}
}

func TestPolicyVerdicts(t *testing.T) {
	for expression, want := range map[string]Truth{
		"'app' in object.metadata.labels":         No,
		"'team' in object.metadata.labels":        Yes,
		"object.metadata.labels.team != ''":       Yes,
		"variables.app.startsWith('web')":         Yes,
		"params.limit > 1":                        Maybe,
		"quantity('1Gi').isInteger()":             Maybe,
		"request.userInfo.username == 'operator'": Maybe,
		"not CEL (": Maybe,

		"has(request.subResource)":                                  Yes,
		"has(request.requestSubResource)":                           Yes,
		"request.subResource != 'status'":                           Yes,
		"request.?subResource.orValue('') == ''":                    No,
		"request.requestKind.kind == 'Pod'":                         No,
		"request.?userInfo.?username.orValue('') == 'operator'":     Maybe,
		"'admins' in request.userInfo.groups":                       Maybe,
		"has(request.options.fieldManager)":                         Maybe,
		"variables.team != ''":                                      Yes,
		"variables.size > 1":                                        Maybe,
		"object.metadata.labels.team != '' || params.exempt":        Maybe,
		"object.metadata.labels.team != '' || isQuantity('1')":      Maybe,
		"has(namespaceObject.metadata.labels)":                      Maybe,
		"object.metadata.labels.all(k, k != '') && object.spec.nil": Yes,
	} {
		policy := &admissionv1.ValidatingAdmissionPolicy{Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: rule("pods")}}},
			Variables: []admissionv1.Variable{
				{Name: "app", Expression: "object.metadata.labels.app"}, {Name: "team", Expression: "object.metadata.labels.team"}, {Name: "size", Expression: "quantity('1').asInteger()"},
			},
			Validations: []admissionv1.Validation{{Expression: expression}},
		}}
		bind := func(action admissionv1.ValidationAction) []Policy {
			binding := &admissionv1.ValidatingAdmissionPolicyBinding{Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{ValidationActions: []admissionv1.ValidationAction{action}}}
			return Policies(update(""), []*admissionv1.ValidatingAdmissionPolicy{policy}, []*admissionv1.ValidatingAdmissionPolicyBinding{binding})
		}
		if got := bind(admissionv1.Deny)[0].Denies; got != want {
			t.Errorf("%s: denies %d, want %d", expression, got, want)
		}
		if len(bind(admissionv1.Warn)) > 0 {
			t.Errorf("%s: a binding that only warns was counted", expression)
		}
	}
}

func TestParseRefusal(t *testing.T) {
	for text, want := range map[string]Refusal{
		`err="failed calling webhook \"a.b\": failed to call webhook: Post \"https://x\": context deadline exceeded`: {CallFailed, "a.b", "context deadline exceeded"},
		"admission webhook \"a.b\" denied the request: \n\nblocked by\n  rule x":                                     {WebhookDenied, "a.b", "blocked by rule x"},
		`pods "p" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no`:                   {PolicyDenied, "p", "no"},
		`pods "p" is forbidden: ValidatingAdmissionPolicy 'p' denied request: failed to configure policy`:            {PolicyDenied, "p", "failed to configure policy"},
		`pods "p" is forbidden: policy 'm' with binding 'b' denied request: no such key: a`:                          {MutationFailed, "m", "no such key: a"},
		`spec.initContainers: Forbidden: pod updates may not add or remove containers`:                               {MadeInvalid, "", "pod updates may not add or remove containers"},
		`pods "p" is forbidden: User "u" cannot patch resource "pods"`:                                               {},
	} {
		if got, _ := ParseRefusal(text); got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}
