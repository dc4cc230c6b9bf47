package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/login"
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
			req, err := flags.request(cmd, *a.kube.Namespace, args)
			if err != nil {
				return err
			}
			if req.save != "" {
				if err := checkSavable(req.save); err != nil {
					return err
				}
			}
			result, err := a.investigate(cmd.Context(), req)
			if err != nil {
				return withSpellingHint(err, cmd, args)
			}
			return a.deliver(result, req)
		},
	}
	flags.addFlags(cmd)
	cmd.ValidArgsFunction = a.completeTargets(&flags)
	a.addConnectionFlags(cmd)
	completeFlag(cmd, "namespace", a.completeNamespaces(&flags))
	completeFlag(cmd, "node-namespace", a.completeNamespaces(&flags))
	return cmd
}

func (a *app) investigate(ctx context.Context, req request) (investigate.Result, error) {
	// Opening comes before the clock and the progress line start: it may prompt
	// for a password, or wait for a pipe.
	from, err := a.open(ctx, req)
	if err != nil {
		return investigate.Result{}, err
	}
	defer a.close(from)
	if from.live != nil {
		from.live.UseCacheForNames()
	}
	if req.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = login.WithTimeout(ctx, req.timeout)
		defer cancel()
	}
	ctx, progress := startProgress(ctx, a.err, screenOf(a.err), time.Second)
	defer progress.erase()

	var result investigate.Result
	scope, err := from.resolve(ctx, req)
	if err == nil {
		result, err = investigate.Run(ctx, investigate.Request{
			Source: from.source, Scope: scope, Rounds: from.rounds, Baseline: req.save != "", Progress: progress.update,
		})
	}
	if errors.Is(err, investigate.ErrNoAnswer) || ctx.Err() != nil && errors.Is(err, context.DeadlineExceeded) {
		err = login.Explain(ctx, fmt.Errorf("%s gave no answer within %s; check the connection, or raise --timeout", from.where, req.timeout))
	}
	return result, err
}

var exitCodes = map[report.Status]exitCode{
	report.Healthy: exitOK, report.NotReady: exitOK, report.Problems: exitIncidents, report.Incomplete: exitIncomplete,
}

// deliver saves before it prints, because a closed pipe ends the process. A
// failure to save does not hold back the report.
func (a *app) deliver(result investigate.Result, req request) error {
	var saveErr error
	if req.save != "" {
		saveErr = save(req.save, result.Snapshot)
	}
	a.exit = exitCodes[result.Report.Status()]
	if result.Interrupted {
		a.exit = exitInterrupted
	}
	return errors.Join(a.printReport(result.Report, req.reportFlags), saveErr)
}
