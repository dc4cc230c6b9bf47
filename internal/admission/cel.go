package admission

import (
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/ext"
)

// costLimit is the API server's own limit for one expression.
const costLimit = 1_000_000

// The environment is standard CEL without the Kubernetes libraries.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		ext.Strings(), ext.Sets(), ext.Lists(), ext.TwoVarComprehensions())
})

type program struct {
	cel.Program
	// serverOnly is set when it calls a function that only the API server has.
	serverOnly bool
}

// programs keeps compiled expressions, since one policy is evaluated for many pods.
var programs = struct {
	sync.Mutex
	byText map[string]program
}{byText: map[string]program{}}

func compile(expression string) (p program, err error) {
	programs.Lock()
	defer programs.Unlock()
	if known, ok := programs.byText[expression]; ok {
		return known, nil
	}
	env, err := environment()
	if err != nil {
		return p, err
	}
	parsed, issues := env.Parse(expression)
	if err := issues.Err(); err != nil {
		return p, err
	}
	for _, e := range ast.MatchDescendants(ast.NavigateAST(parsed.NativeRep()), ast.KindMatcher(ast.CallKind)) {
		p.serverOnly = p.serverOnly || !env.HasFunction(e.AsCall().FunctionName())
	}
	if p.Program, err = env.Program(parsed, cel.CostLimit(costLimit)); err == nil {
		programs.byText[expression] = p
	}
	return p, err
}
