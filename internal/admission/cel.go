package admission

import (
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// costLimit is the API server's own limit for one expression.
const costLimit = 1_000_000

// The environment is standard CEL without the Kubernetes libraries. An
// expression that needs those, params or the authorizer fails here, and its
// verdict is Maybe.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		ext.Strings(), ext.Sets(), ext.Lists(), ext.TwoVarComprehensions())
})

// programs keeps compiled expressions, since one policy is held against many pods.
var programs = struct {
	sync.Mutex
	byText map[string]cel.Program
}{byText: map[string]cel.Program{}}

func compile(expression string) (cel.Program, error) {
	programs.Lock()
	defer programs.Unlock()
	if program, ok := programs.byText[expression]; ok {
		return program, nil
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Parse(expression)
	if err := issues.Err(); err != nil {
		return nil, err
	}
	program, err := env.Program(ast, cel.CostLimit(costLimit))
	if err == nil {
		programs.byText[expression] = program
	}
	return program, err
}

// scope holds the values that an expression can name. They are untyped because CEL's are.
type scope struct {
	request           *Request
	values, variables map[string]any
}

func newScope(r *Request) *scope {
	request := map[string]any{
		"operation": string(r.Operation), "name": r.Old.Name, "namespace": r.Old.Namespace,
		"subResource": r.Subresource, "dryRun": false,
		"kind":     map[string]string{"group": "", "version": "v1", "kind": "Pod"},
		"resource": map[string]string{"group": "", "version": "v1", "resource": "pods"},
	}
	if r.User != "" {
		request["userInfo"] = map[string]any{"username": r.User, "groups": r.Groups}
	}
	s := &scope{request: r, variables: map[string]any{}}
	s.values = map[string]any{"request": request, "variables": s.variables, "object": types.NullValue}
	s.set("oldObject", r.Old, "Pod")
	if r.New != nil {
		s.set("object", r.New, "Pod")
	}
	return s
}

func (s *scope) set(name string, object runtime.Object, kind string) {
	if fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object); err == nil {
		fields["apiVersion"], fields["kind"] = "v1", kind
		s.values[name] = fields
	}
}

func (s *scope) eval(expression string) (ref.Val, error) {
	program, err := compile(expression)
	if err != nil {
		return nil, err
	}
	if _, set := s.values["namespaceObject"]; !set && strings.Contains(expression, "namespaceObject") {
		if ns := s.request.Namespace(); ns != nil {
			s.set("namespaceObject", ns, "Namespace")
		}
	}
	value, _, err := program.Eval(s.values)
	return value, err
}

// define adds a variable. One that cannot be computed is left out, so that only
// the expressions which use it stay open.
func (s *scope) define(name, expression string) {
	if value, err := s.eval(expression); err == nil {
		s.variables[name] = value
	}
}

// test evaluates a condition. broken is the error that the API server would meet
// too: a field that the pod does not have.
func (s *scope) test(expression string) (holds Truth, broken string) {
	value, err := s.eval(expression)
	if err != nil {
		ours := strings.Contains(expression, "request.") || strings.Contains(expression, "variables.")
		if !ours && strings.HasPrefix(err.Error(), "no such key") {
			return Maybe, err.Error()
		}
		return Maybe, ""
	}
	if b, ok := value.Value().(bool); ok {
		return truth(b), ""
	}
	return Maybe, ""
}

func (s *scope) meets(conditions []admissionv1.MatchCondition) Truth {
	all := Yes
	for _, c := range conditions {
		holds, _ := s.test(c.Expression)
		all = min(all, holds)
	}
	return all
}
