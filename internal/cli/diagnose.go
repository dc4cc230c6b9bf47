package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/source/files"
	"github.com/podcause/podcause/report"
)

func (a *app) diagnoseCommand() *cobra.Command {
	var flags diagnoseFlags
	cmd := &cobra.Command{
		Use: "kubectl-podcause [POD | TYPE/NAME]...",
		Long: `Say why a pod is stuck in Terminating or keeps crashing, show the proof, and
give the smallest fix. With no name, look at the whole namespace.

TYPE is a pod, any owner of pods, a node, a namespace or a PVC, under kubectl's
usual names. A command wins over a pod of the same name, so scripts should write
pod/NAME. Without --deep, every request is a GET.

Exit codes: 0 no fault was found, 1 incidents found, 2 could not run, 4 nothing
found but not everything was seen, 130 interrupted.`,
		Example: `  kubectl podcause                      # the current namespace
  kubectl podcause -A                   # the whole cluster
  kubectl podcause -n shop api-0        # one pod, in detail
  kubectl podcause deploy/api node/n2   # the pods of a workload and of a node
  kubectl podcause -l app=api -o json   # for a script
  kubectl podcause api-0 --deep         # also dry-run writes, and read its node
  kubectl podcause api-0 --node-exec 'ssh {node} sudo'  # read its node by ssh
  kubectl podcause -A --save snap.json  # keep the evidence, secrets masked...
  kubectl podcause -f snap.json         # ...and replay it with no cluster
  kubectl podcause -f pod.txt -f a.log  # a ticket's describe output, and a log
  kubectl podcause -f bundle.tar.gz     # a support bundle, must-gather or dump`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := flags.options(cmd, *a.kube.Namespace, args)
			if err == nil && flags.save != "" {
				err = checkSavable(flags.save)
			}
			if err != nil {
				return err
			}
			result, err := a.diagnose(cmd.Context(), o, flags.deepFlags)
			if err != nil {
				return withSpellingHint(err, cmd, args)
			}
			return a.saveAndPrint(result, flags)
		},
	}
	flags.addFlags(cmd)
	cmd.ValidArgsFunction = a.completeTargets(&flags)
	a.addConnectionFlags(cmd)
	completeFlag(cmd, "namespace", a.completeNamespaces(&flags))
	completeFlag(cmd, "node-namespace", a.completeNamespaces(&flags))
	return cmd
}

func (a *app) open(ctx context.Context, o investigate.Options, deep deepFlags) (*investigate.Input, error) {
	switch {
	case len(o.Files) == 0:
		return a.kube.connect(deep)
	case slices.Contains(o.Files, files.Stdin) && a.inputIsKeyboard():
		return nil, errors.New("standard input: nothing is piped in")
	}
	o.Stdin = a.in
	return investigate.OpenFiles(ctx, o)
}

func (a *app) diagnose(ctx context.Context, o investigate.Options, deep deepFlags) (investigate.Result, error) {
	// Opening comes before the timeout and the progress line start: it may prompt
	// for a password, or wait for a pipe.
	in, err := a.open(ctx, o, deep)
	if err != nil {
		return investigate.Result{}, err
	}
	defer a.closeNodes(in)
	ctx, progress := startProgress(ctx, a.err, screenOf(a.err), time.Second)
	defer progress.erase()
	o.Progress = progress.update
	return in.Diagnose(ctx, o)
}

var exitCodes = map[report.Status]exitCode{
	report.Healthy: exitOK, report.NotReady: exitOK, report.Problems: exitIncidents, report.Incomplete: exitIncomplete,
}

// saveAndPrint saves first, because a closed pipe ends the process. A
// failure to save does not hold back the report.
func (a *app) saveAndPrint(result investigate.Result, flags diagnoseFlags) error {
	var saveErr error
	if flags.save != "" {
		saveErr = save(flags.save, result.Snapshot)
	}
	a.exit = exitCodes[result.Report.Status()]
	if result.Interrupted {
		a.exit = exitInterrupted
	}
	return errors.Join(a.printReport(result.Report, flags.reportFlags), saveErr)
}
