package cli

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/source/files"
	"github.com/podcause/podcause/report"
)

func (a *app) diagnoseCommand() *cobra.Command {
	var flags diagnoseFlags
	cmd := &cobra.Command{
		Use: "kubectl-podcause [POD | TYPE/NAME]...",
		Long: `Find out why a pod is stuck in Terminating, CrashLoopBackOff, Pending or
ImagePullBackOff, or was OOMKilled, and why a namespace or a PVC is stuck.
podcause shows the evidence and the smallest fix. With no name, it checks the
whole namespace.

TYPE is a pod, any workload that owns pods, a Service, a node, a namespace or a
PVC, named as in kubectl. If a pod has the name of a command, the command runs,
so write pod/NAME in scripts. Without --deep, podcause sends only GET requests.

Exit codes: 0 no problem found, 1 problems found, 2 could not run, 4 no problem
found but some things could not be checked, 130 interrupted.`,
		Example: `  kubectl podcause                      # the current namespace
  kubectl podcause -A                   # the whole cluster
  kubectl podcause -n shop api-0        # one pod, in detail
  kubectl podcause deploy/api node/n2   # the pods of a workload and of a node
  kubectl podcause -l app=api -o json   # pods with a label, as JSON
  kubectl podcause api-0 --deep         # add dry-run writes and node checks
  kubectl podcause api-0 --node-exec 'ssh {node} sudo'  # node checks over ssh
  kubectl podcause -A --save snap.json  # save the evidence, with secrets masked
  kubectl podcause -f snap.json         # diagnose saved evidence, offline
  kubectl podcause -f pod.txt -f a.log  # kubectl describe output and a log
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
		return nil, errors.New("-f - reads standard input, but nothing is piped in")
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

// diagnoseFlags are the flags of a diagnosis, as typed.
type diagnoseFlags struct {
	reportFlags
	deepFlags
	investigate.Options
	nowText, save string
}

func (f *diagnoseFlags) addFlags(cmd *cobra.Command) {
	f.reportFlags.addFlags(cmd)
	f.deepFlags.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&f.AllNamespaces, "all-namespaces", "A", false, "check all namespaces")
	flags.StringVarP(&f.Selector, "selector", "l", "", "check only pods that match these `LABELS`, for example app=web")
	flags.StringArrayVarP(&f.Files, "filename", "f", nil, "read a `FILE`, directory or archive instead of a cluster, or - for standard input; can be repeated")
	flags.StringVar(&f.nowText, "now", "", "with -f, measure ages from this `TIME`, for example 2026-01-02T15:04:05Z")
	flags.DurationVar(&f.Timeout, "timeout", investigate.DefaultTimeout, "stop after this `TIME` and report what was found; 0 means no limit")
	flags.StringVar(&f.save, "save", "", "save the evidence to `FILE`, with secrets masked; -f can read it later")
	completeFlag(cmd, "filename", completeFiles)
	completeFlag(cmd, "save", completeFiles)
}

// options validates a command line. It reads nothing.
func (f diagnoseFlags) options(cmd *cobra.Command, namespace string, args []string) (o investigate.Options, err error) {
	o = f.Options
	o.Namespace, o.Targets, o.Baseline = namespace, args, f.save != ""
	if cmd.Flags().Changed("now") {
		o.Now, err = parseNow(f.nowText)
	}
	switch err := cmp.Or(f.validate(cmd), err, o.Validate()); {
	case err != nil:
		return o, err
	case len(f.deep) > 0 && len(f.Files) > 0:
		return o, errors.New("--deep needs a cluster, so it cannot be used with -f; a snapshot that was saved with --deep already has its results")
	case f.nodeExec != "" && len(f.Files) > 0:
		return o, errors.New("--node-exec needs a cluster, so it cannot be used with -f; run node-script on the node, and add its output with another -f")
	case cmd.Flags().Changed("save") && (f.save == "" || f.save == "-"):
		return o, errors.New("--save needs a file name; standard output is used for the report")
	}
	return o, nil
}

func parseNow(text string) (time.Time, error) {
	now, err := time.Parse(time.RFC3339, text)
	if err != nil || now.Unix() <= 0 {
		return time.Time{}, fmt.Errorf("--now %q is not a time like 2026-01-02T15:04:05Z", text)
	}
	return now, nil
}

//go:embed demo.json
var demoRecording string

func (a *app) demoCommand() *cobra.Command {
	var flags reportFlags
	cmd := &cobra.Command{
		Use:   "demo [POD | TYPE/NAME]...",
		Short: "Try podcause on a recording of a broken cluster",
		Example: `  kubectl podcause demo
  kubectl podcause demo -o json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			o := investigate.Options{Namespace: *a.kube.Namespace, Targets: args}
			if err := o.Validate(); err != nil {
				return err
			}
			snapshot, err := evidence.Load(strings.NewReader(demoRecording))
			if err != nil {
				return fmt.Errorf("cannot load the built-in recording: %w", err)
			}
			result, err := investigate.OpenSnapshot(snapshot).Diagnose(cmd.Context(), o)
			if err != nil {
				return err
			}
			fmt.Fprintln(a.err, "This is a recording of a test cluster with real problems. No cluster is contacted.")
			return a.printReport(result.Report, flags)
		},
	}
	flags.addFlags(cmd)
	return cmd
}
