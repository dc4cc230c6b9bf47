package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/render"
	"github.com/podcause/podcause/internal/source/cluster"
	"github.com/podcause/podcause/internal/source/node"
	"github.com/podcause/podcause/internal/source/saved"
)

// source is where evidence comes from, and what a TYPE means there.
type source interface {
	evidence.Source
	typeResolver
}

type typeResolver interface {
	ResolveType(ctx context.Context, name string) (evidence.Type, error)
}

// origin is a cluster or a file, opened.
type origin struct {
	source source
	// live is the cluster beneath source. It is nil for a file.
	live *cluster.Source
	// nodes is set when source reaches nodes, and must then be closed.
	nodes *node.Source
	// where names it in a message.
	where  string
	rounds int
	// scope completes what the command line left unsaid.
	scope func(typed evidence.Scope) (evidence.Scope, error)
}

func (a *app) open(ctx context.Context, req request) (origin, error) {
	if len(req.files) == 0 {
		return a.connect(req.deepFlags)
	}
	return a.openFiles(ctx, req)
}

// close ends whatever was started on nodes. It comes before the report is
// printed, since a closed pipe ends the process.
func (a *app) close(o origin) {
	if o.nodes == nil {
		return
	}
	if err := o.nodes.Close(); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			fmt.Fprintln(a.err, "warning:", render.Plain(line))
		}
	}
}

func replay(snapshot *evidence.Snapshot, where string) origin {
	files := saved.New(snapshot)
	return origin{
		source: files,
		where:  where,
		// A file is finite, and holds the effects of the live run's own budget.
		rounds: math.MaxInt,
		scope:  func(typed evidence.Scope) (evidence.Scope, error) { return replayScope(typed, snapshot.Scope, files) },
	}
}

// finder knows where the objects of one name are.
type finder interface {
	NamespacesOf(target evidence.Target) []string
}

// replayScope takes from the saved scope, and never from the kubeconfig, what
// the command line does not say.
func replayScope(typed, original evidence.Scope, files finder) (evidence.Scope, error) {
	scope := typed
	scope.DeepAdmission, scope.DeepNode, scope.Connection = original.DeepAdmission, original.DeepNode, original.Connection
	scope.Namespace, scope.Files = cmp.Or(typed.Namespace, original.Namespace), original.Files
	switch {
	case typed.Namespace != "" || typed.AllNamespaces:
	case len(typed.Targets) > 0:
		for _, target := range typed.Targets {
			found := files.NamespacesOf(target)
			switch {
			case len(found) == 0:
				continue
			case len(found) == 1:
				scope.Namespace = found[0]
			case !slices.Contains(found, scope.Namespace):
				return scope, fmt.Errorf("%q is in several namespaces (%s); choose one with -n", target.Name, strings.Join(found, ", "))
			}
			break
		}
	case typed.Labels != "":
		scope.AllNamespaces = original.AllNamespaces
	default:
		return original, nil
	}
	return scope, nil
}

// resolve turns a request into the scope to investigate.
func (o origin) resolve(ctx context.Context, req request) (evidence.Scope, error) {
	scope := evidence.Scope{Namespace: req.namespace, AllNamespaces: req.allNamespaces, Labels: req.selector}
	for _, n := range req.names {
		target := evidence.Target{Type: evidence.Pods.Type, Name: n.name}
		if n.typeName != "" {
			var err error
			target.Type, err = investigate.Await(ctx, func() (evidence.Type, error) { return o.source.ResolveType(ctx, n.typeName) })
			if err != nil {
				return scope, cmp.Or(ctx.Err(), err)
			}
		}
		if !slices.Contains(scope.Targets, target) {
			scope.Targets = append(scope.Targets, target)
		}
	}
	return o.scope(scope)
}
