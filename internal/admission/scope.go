package admission

import (
	"cmp"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// unknown stands for what the API server has and podcause does not. Leaving that
// out would not do, since has() and optional fields would then give a firm answer.
var unknown = types.NewUnknown(0, nil)

// scope holds the values that an expression can name. They are untyped because CEL's are.
type scope struct {
	values, variables map[string]any
	// namespace fills in namespaceObject when an expression first names it.
	namespace func()
}

// newScope is the scope of match conditions, which are given no namespace.
func newScope(r *Request) *scope {
	s := &scope{variables: map[string]any{}, namespace: func() {}}
	s.values = map[string]any{
		"request": r.fields(), "variables": s.variables, "object": types.NullValue,
		"params": unknown, "authorizer": unknown, "namespaceObject": unknown,
	}
	s.set("oldObject", r.Old, "Pod")
	if r.New != nil {
		s.set("object", r.New, "Pod")
	}
	return s
}

// fields follows CreateAdmissionRequest in k8s.io/apiserver. Its JSON form leaves out an empty subresource.
func (r *Request) fields() map[string]any {
	kind := map[string]string{"group": "", "version": "v1", "kind": "Pod"}
	resource := map[string]string{"group": "", "version": "v1", "resource": "pods"}
	user := map[string]any{"username": unknown, "groups": unknown, "uid": unknown, "extra": unknown}
	if r.User != "" {
		user["username"], user["groups"] = r.User, r.Groups
	}
	request := map[string]any{
		"operation": string(r.Operation), "name": r.Old.Name, "namespace": r.Old.Namespace, "dryRun": false,
		"kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource,
		"userInfo": user, "options": unknown,
	}
	if r.Subresource != "" {
		request["subResource"], request["requestSubResource"] = r.Subresource, r.Subresource
	}
	if r.Operation == admissionv1.Delete {
		request["options"] = map[string]any{
			"apiVersion": "meta.k8s.io/v1", "kind": "DeleteOptions",
			"gracePeriodSeconds": 0, "preconditions": map[string]string{"uid": string(r.Old.UID)}, "propagationPolicy": unknown,
		}
	}
	return request
}

// addValidationScope adds what a policy's validations can name, and its match conditions cannot.
func (s *scope) addValidationScope(r *Request, variables []admissionv1.Variable) {
	s.namespace = func() {
		s.namespace = func() {}
		if ns := r.Namespace(); ns != nil {
			s.set("namespaceObject", ns, "Namespace")
		}
	}
	for _, v := range variables {
		s.variables[v.Name] = s.eval(v.Expression)
	}
}

func (s *scope) set(name string, object runtime.Object, kind string) {
	s.values[name] = unknown
	if fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object); err == nil {
		fields["apiVersion"], fields["kind"] = "v1", kind
		s.values[name] = fields
	}
}

// eval gives a value, unknown, or the one error that the API server would meet too: a field that is not there.
func (s *scope) eval(expression string) ref.Val {
	p, err := compile(expression)
	if err != nil {
		return unknown
	}
	if strings.Contains(expression, "namespaceObject") {
		s.namespace()
	}
	value, _, err := p.Eval(s.values)
	switch {
	case err == nil:
		return value
	case !p.serverOnly && strings.HasPrefix(err.Error(), "no such key"):
		return types.WrapErr(err)
	}
	return unknown
}

// test evaluates a condition. broken is the API server's error, if it would meet one.
func (s *scope) test(expression string) (holds Truth, broken string) {
	switch value := s.eval(expression).(type) {
	case types.Bool:
		return truth(bool(value)), ""
	case *types.Err:
		return Maybe, "expression '" + expression + "' resulted in error: " + value.Error()
	}
	return Maybe, ""
}

// meets says whether none of the conditions is false. Unless one is, a broken one
// leaves the request to the failure policy.
func (s *scope) meets(conditions []admissionv1.MatchCondition) (all Truth, broken string) {
	all = Yes
	for _, c := range conditions {
		if holds, failure := s.test(c.Expression); failure == "" {
			all = min(all, holds)
		} else {
			broken = cmp.Or(broken, failure)
		}
	}
	return all, broken
}
