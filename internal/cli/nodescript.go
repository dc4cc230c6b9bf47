package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/source/node"
)

func (a *app) nodeScriptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "node-script [NODE]",
		Short: "Print a script that collects evidence on a node",
		Long: `Print the read-only shell script that --deep=node and --node-exec run on a node.

Run the script on the node as root. Then pass its output to -f, together with a
snapshot. NODE is written into the output. Without NODE, podcause identifies the
node by its pods.

The output contains process command lines, which may include secrets. They are
masked only when -f reads the output.`,
		Example: `  kubectl podcause -n shop --save snap.json
  kubectl podcause node-script n1 | ssh n1 sudo sh -s > n1.txt
  kubectl podcause -f snap.json -f n1.txt`,
		Args:              atMost(1),
		ValidArgsFunction: a.completeOneName("node"),
		RunE: func(_ *cobra.Command, args []string) error {
			var name string
			if len(args) > 0 {
				name = strings.TrimPrefix(args[0], "node/")
				if err := node.CheckName(name); err != nil {
					return err
				}
			}
			_, err := io.WriteString(a.out, capture.Script(name))
			return err
		},
	}
}
