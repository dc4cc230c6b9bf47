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
	flags.BoolVarP(&f.AllNamespaces, "all-namespaces", "A", false, "look in every namespace")
	flags.StringVarP(&f.Selector, "selector", "l", "", "only pods whose `LABELS` match, as in app=web")
	flags.StringArrayVarP(&f.Files, "filename", "f", nil, "read a `FILE`, folder or archive instead of a cluster; - is standard input. Repeat it to add more")
	flags.StringVar(&f.nowText, "now", "", "with -f, measure ages from this `TIME`, as in 2026-01-02T15:04:05Z")
	flags.DurationVar(&f.Timeout, "timeout", investigate.DefaultTimeout, "report what is known after this `TIME`; 0 is no limit")
	flags.StringVar(&f.save, "save", "", "keep the redacted evidence in `FILE`, for -f")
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
		return o, errors.New("--deep needs a cluster, and -f reads a file; a snapshot saved with --deep replays without it")
	case f.nodeExec != "" && len(f.Files) > 0:
		return o, errors.New("--node-exec needs a cluster, and -f reads a file; add a capture from node-script with another -f")
	case cmd.Flags().Changed("save") && (f.save == "" || f.save == "-"):
		return o, errors.New("--save needs a file's name; standard output holds the report")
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
