// Package admission works out which webhooks and policies apply to a
// write to a pod, from their configuration alone.
package admission

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Truth is the answer to a question that the evidence may leave open.
type Truth uint8

// The answers are ordered so that min is "and" and max is "or".
const (
	No Truth = iota
	Maybe
	Yes
)

func truth(b bool) Truth {
	if b {
		return Yes
	}
	return No
}

// Request is a write to a pod.
type Request struct {
	Operation   admissionv1.OperationType
	Subresource string
	// Old is the pod as it is, and New as the write would leave it. A delete has no New.
	Old, New *corev1.Pod
	// User and Groups identify the writer. User is empty when it is not known.
	User   string
	Groups []string
	// Namespace returns the pod's namespace, or nil when it cannot be seen. It is
	// called only when a rule needs more than the namespace's name.
	Namespace func() *corev1.Namespace
}

func (r *Request) matchesRule(rule admissionv1.RuleWithOperations) bool {
	resources := []string{"pods", "*", "pods/*", "*/*"}
	if r.Subresource != "" {
		resources = []string{"pods/" + r.Subresource, "*/" + r.Subresource, "pods/*", "*/*"}
	}
	return hasAny(rule.Operations, r.Operation, admissionv1.OperationAll) &&
		hasAny(rule.APIGroups, "", "*") && hasAny(rule.APIVersions, "v1", "*") &&
		hasAny(rule.Resources, resources...) &&
		(rule.Scope == nil || *rule.Scope != admissionv1.ClusterScope)
}

func hasAny[T comparable](list []T, wanted ...T) bool {
	return slices.ContainsFunc(list, func(v T) bool { return slices.Contains(wanted, v) })
}

func (r *Request) matchesSelectors(object, namespace *metav1.LabelSelector) Truth {
	if selects(object, r.Old.Labels) == No {
		return No
	}
	if !needsLabels(namespace) {
		return selects(namespace, map[string]string{corev1.LabelMetadataName: r.Old.Namespace})
	}
	if ns := r.Namespace(); ns != nil {
		return selects(namespace, ns.Labels)
	}
	return Maybe
}

// needsLabels reports whether a selector looks beyond the label that holds a namespace's name.
func needsLabels(s *metav1.LabelSelector) bool {
	if s == nil {
		return false
	}
	for key := range s.MatchLabels {
		if key != corev1.LabelMetadataName {
			return true
		}
	}
	return slices.ContainsFunc(s.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
		return e.Key != corev1.LabelMetadataName
	})
}

// selects differs from podstate.Selects: to admission, no selector means everything, and an invalid one leaves the answer open.
func selects(s *metav1.LabelSelector, set map[string]string) Truth {
	if s == nil {
		return Yes
	}
	selector, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		return Maybe
	}
	return truth(selector.Matches(labels.Set(set)))
}

func failsClosed(policy *admissionv1.FailurePolicyType) bool {
	return policy == nil || *policy == admissionv1.Fail
}
