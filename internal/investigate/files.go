package investigate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/files"
	"github.com/podcause/podcause/internal/source/saved"
)

// OpenFiles reads o.Files.
func OpenFiles(ctx context.Context, o Options) (*Input, error) {
	// Reading has a timeout of its own, so that what it got can still be diagnosed.
	reading := ctx
	if o.Timeout > 0 {
		var cancel context.CancelFunc
		reading, cancel = context.WithTimeout(ctx, o.Timeout)
		defer cancel()
	}
	options := files.Options{Paths: o.Files, Stdin: o.Stdin, StdinName: o.StdinName, Now: o.Now.UTC().Truncate(time.Second), Namespace: o.Namespace}
	read, err := Await(ctx, func() (files.Result, error) { return files.Read(reading, options) })
	switch {
	case err != nil:
		return nil, err
	case read.Source == nil:
		return OpenSnapshot(read.Snapshot), nil
	}
	withDefaults := func(given evidence.Scope) (evidence.Scope, error) {
		scope, err := replayScope(given, read.Source.DefaultScope(), read.Source.NamespacesOf)
		if err != nil {
			return scope, err
		}
		if len(scope.Targets) > 0 {
			scope.Namespace = cmp.Or(scope.Namespace, metav1.NamespaceDefault)
		}
		return read.Source.ResolveScope(scope)
	}
	return &Input{Name: "the input", source: read.Source, rounds: NoRoundLimit, withDefaults: withDefaults}, nil
}

// OpenSnapshot replays a snapshot.
func OpenSnapshot(snapshot *evidence.Snapshot) *Input {
	source := saved.New(snapshot)
	withDefaults := func(given evidence.Scope) (evidence.Scope, error) {
		return replayScope(given, snapshot.Scope, source.NamespacesOf)
	}
	return &Input{Name: "the snapshot", source: source, rounds: NoRoundLimit, withDefaults: withDefaults}
}

// replayScope takes from the saved scope, and never from the kubeconfig, what
// the user did not give.
func replayScope(given, original evidence.Scope, namespacesOf func(evidence.Target) []string) (evidence.Scope, error) {
	scope := given
	scope.DeepAdmission, scope.DeepNode, scope.Connection = original.DeepAdmission, original.DeepNode, original.Connection
	scope.Namespace, scope.Files = cmp.Or(given.Namespace, original.Namespace), original.Files
	switch {
	case given.Namespace != "" || given.AllNamespaces:
	case len(given.Targets) > 0:
		for _, target := range given.Targets {
			found := namespacesOf(target)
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
	case given.Labels != "":
		scope.AllNamespaces = original.AllNamespaces
	default:
		return original, nil
	}
	return scope, nil
}
