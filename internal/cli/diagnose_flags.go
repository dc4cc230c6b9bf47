package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/investigate"
)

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
