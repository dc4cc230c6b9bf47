package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/source/saved"
)

// completionTimeout is as long as a shell may freeze on a key press.
const completionTimeout = 3 * time.Second

var targetTypes = []string{
	"cronjob", "daemonset", "deployment", "job", "namespace", "node", "pod", "pvc",
	"replicaset", "replicationcontroller", "statefulset",
}

// isTargetType reports whether a word is a built-in TYPE, which an empty
// snapshot knows with no cluster to ask.
func isTargetType(word string) bool {
	_, err := saved.New(evidence.NewSnapshot(evidence.Scope{})).ResolveType(context.Background(), word)
	return err == nil
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	// This fails only for a flag that the program never declared.
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err)
	}
}

var completeFiles = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)

func completeKubeconfig[T any](a *app, section func(clientcmdapi.Config) map[string]T) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		raw, _ := a.kube.ToRawKubeConfigLoader().RawConfig()
		return matching(slices.Collect(maps.Keys(section(raw))), "", prefix, nil), cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) completeNamespaces(flags *diagnoseFlags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return matching(a.namesOf(cmd.Context(), *flags, "namespace"), "", prefix, nil), cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) completeTargets(flags *diagnoseFlags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, given []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		directive := cobra.ShellCompDirectiveNoFileComp
		if flags.allNamespaces || flags.selector != "" {
			return nil, directive
		}
		if typeName, _, typed := strings.Cut(prefix, "/"); typed {
			return matching(a.namesOf(cmd.Context(), *flags, typeName), typeName+"/", prefix, given), directive
		}
		found := matching(a.namesOf(cmd.Context(), *flags, "pod"), "", prefix, given)
		pods := len(found)
		for _, typeName := range matching(targetTypes, "", prefix, nil) {
			found = append(found, typeName+"/")
		}
		if pods == 0 && len(found) > 0 {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		return found, directive
	}
}

// namesOf lists the objects of a type. A failure only means no suggestions.
func (a *app) namesOf(ctx context.Context, flags diagnoseFlags, typeName string) []string {
	if slices.Contains(flags.files, "-") {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	names, _ := investigate.Await(ctx, func() ([]string, error) {
		from, err := a.open(ctx, request{diagnoseFlags: diagnoseFlags{files: flags.files}})
		if err != nil {
			return nil, err
		}
		return from.names(ctx, typeName, *a.kube.Namespace)
	})
	return names
}

func (o origin) names(ctx context.Context, typeName, namespace string) ([]string, error) {
	t, err := o.source.ResolveType(ctx, typeName)
	if err != nil {
		return nil, err
	}
	scope, err := o.scope(evidence.Scope{Namespace: namespace})
	if err != nil {
		return nil, err
	}
	q := evidence.Query{Verb: evidence.Index, Type: t, Namespace: scope.Namespace}
	if r, known := evidence.ResourceOf(t); scope.AllNamespaces || known && !r.Namespaced {
		q.Namespace = ""
	}
	answers, err := o.source.Fetch(ctx, []evidence.Query{q})
	var names []string
	for _, object := range answers[q].Objects {
		names = append(names, object.GetName())
	}
	return names, err
}

// matching puts lead before each name, and keeps those that start with prefix
// and were not given already.
func matching(names []string, lead, prefix string, given []string) []cobra.Completion {
	var found []cobra.Completion
	for _, name := range names {
		if name = lead + name; strings.HasPrefix(name, prefix) && !slices.Contains(given, name) {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
