package investigate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/redact"
	"github.com/podcause/podcause/internal/source/cluster"
	"github.com/podcause/podcause/internal/source/files"
	"github.com/podcause/podcause/internal/source/saved"
)

// Input is a cluster or a set of files, opened for a diagnosis.
type Input struct {
	// Name is how an error refers to it.
	Name string
	// Cluster is nil for files.
	Cluster *cluster.Source
	// Nodes, if the caller sets it, is asked in place of Cluster, and can also capture nodes.
	Nodes evidence.Source

	source interface {
		evidence.Source
		ResolveType(ctx context.Context, name string) (evidence.Type, error)
	}
	rounds int
	// withDefaults fills in the parts of a scope that the user did not give.
	withDefaults func(given evidence.Scope) (evidence.Scope, error)
}

// OpenCluster prepares a client, and sends nothing. A scope with no namespace gets the one given here.
func OpenCluster(config *rest.Config, namespace string, o cluster.Options) (*Input, error) {
	live, err := cluster.New(config, o)
	if err != nil {
		return nil, err
	}
	in := &Input{Name: "the API server at " + redact.WithoutUserinfo(config.Host), Cluster: live, source: live}
	in.withDefaults = func(scope evidence.Scope) (evidence.Scope, error) {
		scope.Namespace, scope.Connection = cmp.Or(scope.Namespace, namespace), o.Connection
		scope.DeepAdmission, scope.DeepNode = o.AllowDryRun, in.Nodes != nil
		return scope, nil
	}
	return in, nil
}

// Opener opens the input that the options are about. OpenFiles is one.
type Opener func(context.Context, Options) (*Input, error)

// Diagnose validates o, opens the input and diagnoses it.
func Diagnose(ctx context.Context, o Options, open Opener) (Result, error) {
	if err := o.Validate(); err != nil {
		return Result{}, err
	}
	in, err := open(ctx, o)
	if err != nil {
		return Result{}, err
	}
	return in.Diagnose(ctx, o)
}

// Diagnose runs the rules on what o selects. o must be valid.
func (in *Input) Diagnose(ctx context.Context, o Options) (Result, error) {
	if in.Cluster != nil && !o.NoCache {
		in.Cluster.UseCacheForNames()
	}
	return RunWithin(ctx, o.Timeout, in.Name, func(ctx context.Context) (Request, error) {
		scope, err := in.Scope(ctx, o)
		source := cmp.Or[evidence.Source](in.Nodes, in.source)
		return Request{Source: source, Scope: scope, Rounds: in.rounds, Baseline: o.Baseline, Also: o.Also, Progress: o.Progress}, err
	})
}

// Reconnect returns a source for one more diagnosis of the cluster. It has made
// contact, and so knows the server's time.
func (in *Input) Reconnect(ctx context.Context) (evidence.Source, error) {
	source := in.Cluster.NewSession()
	source.UseCacheForNames()
	return source, source.Connect(ctx)
}

// Scope resolves the targets' types, and fills in the input's defaults.
func (in *Input) Scope(ctx context.Context, o Options) (evidence.Scope, error) {
	scope := evidence.Scope{Namespace: o.Namespace, AllNamespaces: o.AllNamespaces, Labels: o.Selector}
	for _, text := range o.Targets {
		typeName, name, err := ParseTarget(text)
		target := evidence.Target{Type: evidence.Pods.Type, Name: name}
		if typeName != "" {
			target.Type, err = Await(ctx, func() (evidence.Type, error) { return in.source.ResolveType(ctx, typeName) })
		}
		if err != nil {
			return scope, cmp.Or(ctx.Err(), err)
		}
		if !slices.Contains(scope.Targets, target) {
			scope.Targets = append(scope.Targets, target)
		}
	}
	return in.withDefaults(scope)
}

// Names lists the names of the objects of one type, for shell completion.
func (in *Input) Names(ctx context.Context, typeName, namespace string) ([]string, error) {
	t, err := in.source.ResolveType(ctx, typeName)
	if err != nil {
		return nil, err
	}
	scope, err := in.withDefaults(evidence.Scope{Namespace: namespace})
	if err != nil {
		return nil, err
	}
	q := evidence.Query{Verb: evidence.Index, Type: t, Namespace: scope.Namespace}
	if r, known := evidence.ResourceOf(t); scope.AllNamespaces || known && !r.Namespaced {
		q.Namespace = ""
	}
	answers, err := in.source.Fetch(ctx, []evidence.Query{q})
	var names []string
	for _, object := range answers[q].Objects {
		names = append(names, object.GetName())
	}
	return names, err
}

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
