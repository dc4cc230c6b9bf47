package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/source/files"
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
		return matching(a.namesOf(cmd.Context(), flags.Files, "namespace"), "", prefix, nil), cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) completeTargets(flags *diagnoseFlags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, given []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		directive := cobra.ShellCompDirectiveNoFileComp
		if flags.AllNamespaces || flags.Selector != "" {
			return nil, directive
		}
		if typeName, _, typed := strings.Cut(prefix, "/"); typed {
			return matching(a.namesOf(cmd.Context(), flags.Files, typeName), typeName+"/", prefix, given), directive
		}
		found := matching(a.namesOf(cmd.Context(), flags.Files, "pod"), "", prefix, given)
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

// completeOneName serves a verb that takes one object of a type.
func (a *app) completeOneName(typeName string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, given []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(given) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return matching(a.namesOf(cmd.Context(), nil, typeName), "", prefix, nil), cobra.ShellCompDirectiveNoFileComp
	}
}

// namesOf lists the objects of a type. A failure only means no suggestions.
func (a *app) namesOf(ctx context.Context, paths []string, typeName string) []string {
	if slices.Contains(paths, files.Stdin) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	names, _ := investigate.Await(ctx, func() ([]string, error) {
		in, err := a.open(ctx, investigate.Options{Files: paths}, deepFlags{})
		if err != nil {
			return nil, err
		}
		return in.Names(ctx, typeName, *a.kube.Namespace)
	})
	return names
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

// completionCommand replaces cobra's, whose help gives commands for a program
// named "kubectl-podcause" alone, and which accepts any shell's name in silence.
func (a *app) completionCommand() *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print a completion script for bash, zsh, fish or powershell",
		Long: `Print a shell completion script for the command kubectl-podcause.

To complete "kubectl podcause", kubectl looks on the PATH for a program named
` + completerName + `. "make install" and the release archives include it.
If it is missing, for example after an install with krew, create a link with
that name to this program.`,
		Example: `  source <(kubectl-podcause completion bash)

  cd "$(dirname "$(command -v kubectl-podcause)")"
  ln -s kubectl-podcause ` + completerName,
		Args:      atMost(1),
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root := cmd.Root(); strings.Join(args, "") {
			case "bash":
				return root.GenBashCompletionV2(a.out, true)
			case "zsh":
				return root.GenZshCompletion(a.out)
			case "fish":
				return root.GenFishCompletion(a.out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(a.out)
			}
			return fmt.Errorf("name a shell, one of: %s", strings.Join(shells, ", "))
		},
	}
}
