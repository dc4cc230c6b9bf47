package admission

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
)

// Policy is a ValidatingAdmissionPolicy with one of its bindings, evaluated for one request.
type Policy struct {
	Name, Binding string
	// Denies says whether it refuses the request.
	Denies Truth
	// Message is that of the validation that fails.
	Message string
	// ReadsUser is set when the verdict may depend on who writes, or differ for a dry run.
	ReadsUser bool
}

// Policies evaluates every binding that can deny for a request.
func Policies(r *Request, policies []*admissionv1.ValidatingAdmissionPolicy, bindings []*admissionv1.ValidatingAdmissionPolicyBinding) []Policy {
	var out []Policy
	for _, binding := range bindings {
		i := slices.IndexFunc(policies, func(p *admissionv1.ValidatingAdmissionPolicy) bool { return p.Name == binding.Spec.PolicyName })
		if i < 0 || !slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny) {
			continue
		}
		spec := &policies[i].Spec
		p := Policy{Name: policies[i].Name, Binding: binding.Name, ReadsUser: readsUser(spec.MatchConditions, spec.Variables, spec.Validations)}
		if applies := min(r.matchesResources(spec.MatchConstraints), r.matchesResources(binding.Spec.MatchResources)); applies != No {
			p.Denies, p.Message = validate(r, spec)
			p.Denies = min(p.Denies, applies, hasParams(spec, binding.Spec.ParamRef))
		}
		out = append(out, p)
	}
	return out
}

// hasParams is Maybe for a binding that lets everything through when its parameters are missing.
func hasParams(spec *admissionv1.ValidatingAdmissionPolicySpec, params *admissionv1.ParamRef) Truth {
	if spec.ParamKind != nil && params != nil && params.ParameterNotFoundAction != nil && *params.ParameterNotFoundAction == admissionv1.AllowAction {
		return Maybe
	}
	return Yes
}

func (r *Request) matchesResources(m *admissionv1.MatchResources) Truth {
	if m == nil {
		return Yes
	}
	named := func(rule admissionv1.NamedRuleWithOperations) bool {
		return r.matchesRule(rule.RuleWithOperations) && (len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, r.Old.Name))
	}
	if slices.ContainsFunc(m.ExcludeResourceRules, named) || len(m.ResourceRules) > 0 && !slices.ContainsFunc(m.ResourceRules, named) {
		return No
	}
	return r.matchesSelectors(m.ObjectSelector, m.NamespaceSelector)
}

func validate(r *Request, spec *admissionv1.ValidatingAdmissionPolicySpec) (denies Truth, message string) {
	s := newScope(r)
	applies, broken := s.meets(spec.MatchConditions)
	if applies == No {
		return No, ""
	}
	if broken != "" {
		return min(applies, truth(failsClosed(spec.FailurePolicy))), broken
	}
	s.addValidationScope(r, spec.Variables)
	for _, v := range spec.Validations {
		holds, broken := s.test(v.Expression)
		fails := Yes - holds
		if broken != "" {
			fails = truth(failsClosed(spec.FailurePolicy))
		}
		if fails > denies {
			denies, message = fails, s.messageOf(v, broken)
		}
	}
	return min(denies, applies), message
}

func (s *scope) messageOf(v admissionv1.Validation, broken string) string {
	if broken != "" {
		return broken
	}
	if v.MessageExpression != "" {
		if text, ok := s.eval(v.MessageExpression).Value().(string); ok {
			return text
		}
	}
	if v.Message != "" {
		return v.Message
	}
	return "failed expression: " + v.Expression
}

func readsUser(conditions []admissionv1.MatchCondition, variables []admissionv1.Variable, validations []admissionv1.Validation) bool {
	var all strings.Builder
	for _, c := range conditions {
		all.WriteString(c.Expression)
	}
	for _, v := range variables {
		all.WriteString(v.Expression)
	}
	for _, v := range validations {
		all.WriteString(v.Expression)
	}
	return slices.ContainsFunc([]string{"userInfo", "authorizer", "dryRun"}, func(name string) bool { return strings.Contains(all.String(), name) })
}
