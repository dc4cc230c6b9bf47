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
		Short: "Force a stuck pod out, if that is shown to be safe",
		Long: `Force-delete a pod that is stuck in Terminating, or remove one of its
finalizers, but only when the checks show that this is safe. It stores a backup
first. It takes -n and the connection flags, as kubectl does.

A check that is unknown blocks, and --confirm vouches only for what cannot be
observed. A check that failed cannot be overridden.

Exit codes: 0 done, 1 written but the wait ran out, 2 could not run, 3 refused,
130 interrupted.`,
		Example: `  kubectl podcause release db-0 --dry-run              # only show the checks
  kubectl podcause release db-0 --confirm node-fenced  # its machine is off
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
	flags.format.addFlag(cmd)
	flags.addFlags(cmd)
	set := cmd.Flags()
	set.StringVar(&flags.finalizer, "finalizer", "", "remove the finalizer of this `NAME`, in place of a force delete")
	set.StringSliceVar(&flags.confirm, "confirm", nil, "vouch for a `FACT` that cannot be observed: node-fenced (the machine is off, or cut from storage) or cleanup-done (what the finalizer guards is dealt with)")
	set.BoolVar(&flags.dryRun, "dry-run", false, "show the checks and the plan, and change nothing")
	set.BoolVar(&flags.yes, "yes", false, "do not ask for the pod's name; the checks still apply")
	set.BoolVar(&flags.wait, "wait", true, "wait for the write's effect")
	set.DurationVar(&flags.timeout, "timeout", investigate.DefaultTimeout, "give up after this `TIME`, the prompt aside; 0 is no limit")
	set.StringVar(&flags.backupDir, "backup-dir", "", "store the backup in this `FOLDER`, not in podcause in your state directory")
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
		return nil, fmt.Errorf("release needs a pod's name; %s", seeHelp(cmd))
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
		return nil, fmt.Errorf("release takes one pod, as POD or pod/POD; `%s` shows which are stuck", a.kube.connection().Podcause(*a.kube.Namespace, args[0]))
	// An unset variable in a script must not turn into a force delete.
	case given("finalizer") && f.finalizer == "":
		return nil, errors.New("--finalizer needs a finalizer's name")
	case f.finalizer == "" && slices.Contains(run.request.Confirmed, gate.CleanupDone):
		return nil, errors.New("--confirm cleanup-done vouches for one finalizer; name it with --finalizer")
	case given("backup-dir") && f.backupDir == "":
		return nil, errors.New("--backup-dir needs a folder's name")
	case f.backupDir == "" && !f.dryRun:
		if run.flags.backupDir, err = remedy.DefaultDir(); err != nil {
			return nil, fmt.Errorf("there is no place for the backup: %w; pass --backup-dir", err)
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
