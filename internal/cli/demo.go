package cli

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
)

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
