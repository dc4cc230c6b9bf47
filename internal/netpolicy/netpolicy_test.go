package netpolicy

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestBlocking(t *testing.T) {
	pod := func(namespace, app string) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Labels: map[string]string{"app": app}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "sql", ContainerPort: 5432}}}}},
		}
	}
	c := Connection{
		From: End{pod("web", "api"), "10.1.0.5"}, To: End{pod("data", "db"), "10.2.0.9"}, Port: 5432,
		NamespaceLabels: func(name string) (map[string]string, bool) { return map[string]string{"tier": name}, true },
	}
	for spec, blocked := range map[string]bool{
		`{}`:                                     true,
		`{podSelector: {matchLabels: {app: x}}}`: false,
		`{ingress: [{}]}`:                        false,
		`{ingress: [{from: [{podSelector: {}}]}]}`:                                             true,
		`{ingress: [{from: [{namespaceSelector: {matchLabels: {tier: web}}}]}]}`:               false,
		`{ingress: [{from: [{namespaceSelector: {}, podSelector: {matchLabels: {app: x}}}]}]}`: true,
		`{ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8}}]}]}`:                                 false,
		`{ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}]}]}`:          true,
		`{ingress: [{ports: [{port: 80}]}]}`:                                                   true,
		`{ingress: [{ports: [{port: sql}]}]}`:                                                  false,
		`{ingress: [{ports: [{port: 5000, endPort: 6000}]}]}`:                                  false,
		`{ingress: [{ports: [{port: 5432, protocol: UDP}]}]}`:                                  true,
	} {
		policy := &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: "data"}}
		if err := yaml.UnmarshalStrict([]byte(spec), &policy.Spec); err != nil {
			t.Fatal(err)
		}
		policy.Spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
		policies := []*networkingv1.NetworkPolicy{policy}
		if got := len(c.Blocking(networkingv1.PolicyTypeIngress, policies)) > 0; got != blocked {
			t.Errorf("%s: blocked is %t, want %t", spec, got, blocked)
		}
		if len(c.Blocking(networkingv1.PolicyTypeEgress, policies)) > 0 {
			t.Errorf("%s: an ingress policy blocks egress", spec)
		}
	}
}
