package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/gate"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/remedy"
)

// releaseFlags are the flags of a release, as typed.
type releaseFlags struct {
	deepFlags
	format               format
	finalizer, backupDir string
	confirm              []string
	dryRun, yes, wait    bool
	timeout              time.Duration
}

func (a *app) releaseCommand() *cobra.Command {
	var flags releaseFlags
	cmd := &cobra.Command{
		Use:   "release POD",
		Short: "Force-delete a stuck pod, if checks show that it is safe",
		Long: `Force-delete a pod that is stuck in Terminating, or remove one of its
finalizers. podcause does this only when its checks show that it is safe, and
saves a backup first. -n and the connection flags work as in kubectl.

Every check must pass: an unknown result also stops the release. Use --confirm
to state a fact that podcause cannot observe. A failed check cannot be
overridden.

Exit codes: 0 done, 1 the change was made but waiting for its effect timed out,
2 could not run, 3 refused, 130 interrupted.`,
		Example: `  kubectl podcause release db-0 --dry-run              # only show the checks
  kubectl podcause release db-0 --confirm node-fenced  # its node is powered off
  kubectl podcause release db-0 --finalizer example.com/x --confirm cleanup-done`,
		Args: atMost(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := flags.newRun(cmd, a, args)
			if err != nil {
				return err
			}
			return run.release(cmd.Context())
		},
		ValidArgsFunction: a.completeOneName("pod"),
	}
	flags.format.addFlag(cmd, formatYAML)
	flags.addFlags(cmd)
	set := cmd.Flags()
	set.StringVar(&flags.finalizer, "finalizer", "", "remove the finalizer with this `NAME`, instead of force-deleting the pod")
	set.StringSliceVar(&flags.confirm, "confirm", nil, "confirm a `FACT` that podcause cannot observe: node-fenced (the node is powered off, or disconnected from storage) or cleanup-done (the finalizer's cleanup has been done)")
	set.BoolVar(&flags.dryRun, "dry-run", false, "show the checks and the plan, and change nothing")
	set.BoolVar(&flags.yes, "yes", false, "skip the confirmation prompt; the checks must still pass")
	set.BoolVar(&flags.wait, "wait", true, "wait until the change takes effect")
	set.DurationVar(&flags.timeout, "timeout", investigate.DefaultTimeout, "give up after this `TIME`, not counting the prompt; 0 means no limit")
	set.StringVar(&flags.backupDir, "backup-dir", "", "save the backup in this `DIR` (default: podcause in your state directory)")
	completeFlag(cmd, "confirm", cobra.FixedCompletions(confirmationNames(), cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "backup-dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	return cmd
}

func confirmationNames() (names []string) {
	for _, c := range gate.Confirmations {
		names = append(names, string(c))
	}
	return names
}

func (f releaseFlags) newRun(cmd *cobra.Command, a *app, args []string) (*releaseRun, error) {
	if len(args) == 0 {
		return nil, fmt.Errorf("release needs a pod name; %s", seeHelp(cmd))
	}
	// The name, -n, --timeout and the deep flags follow the rules of a diagnosis.
	err := cmp.Or(f.validate(cmd), investigate.Options{Namespace: *a.kube.Namespace, Targets: args, Timeout: f.timeout}.Validate())
	if err != nil {
		return nil, err
	}
	typeName, name, _ := investigate.ParseTarget(args[0])
	run := &releaseRun{app: a, flags: f, request: gate.Request{Name: name, Finalizer: f.finalizer, ReachesLostNodes: f.nodeExec != ""}}
	for _, word := range slices.Compact(slices.Sorted(slices.Values(f.confirm))) {
		if !slices.Contains(confirmationNames(), word) {
			return nil, fmt.Errorf("--confirm takes %s, not %q", strings.Join(confirmationNames(), " or "), word)
		}
		run.request.Confirmed = append(run.request.Confirmed, gate.Confirmation(word))
	}
	switch given := cmd.Flags().Changed; {
	case !slices.Contains([]string{"", "po", "pod", "pods"}, strings.ToLower(typeName)):
		return nil, fmt.Errorf("release takes one pod, as POD or pod/POD; `%s` shows which pods are stuck", a.kube.connection().Podcause(*a.kube.Namespace, args[0]))
	// An unset variable in a script must not turn into a force delete.
	case given("finalizer") && f.finalizer == "":
		return nil, errors.New("--finalizer needs a finalizer name")
	case f.finalizer == "" && slices.Contains(run.request.Confirmed, gate.CleanupDone):
		return nil, errors.New("--confirm cleanup-done applies to one finalizer; name it with --finalizer")
	case given("backup-dir") && f.backupDir == "":
		return nil, errors.New("--backup-dir needs a directory name")
	case f.backupDir == "" && !f.dryRun:
		if run.flags.backupDir, err = remedy.DefaultDir(); err != nil {
			return nil, fmt.Errorf("cannot find a directory for the backup: %w; pass --backup-dir", err)
		}
	}
	return run, nil
}

func (k kubeFlags) who() remedy.Who {
	name, current := k.currentContext()
	who := remedy.Who{LocalUser: os.Getenv("USER"), KubeconfigUser: cmp.Or(*k.AuthInfoName, current.AuthInfo), As: *k.Impersonate, Context: name}
	if local, err := user.Current(); err == nil {
		who.LocalUser = local.Username
	}
	return who
}
