package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/render"
	"github.com/podcause/podcause/internal/source/cluster"
	"github.com/podcause/podcause/internal/source/node"
)

const (
	deepAdmission = "admission"
	deepNode      = "node"
)

// deepChecks are the values of --deep. The bare flag allows them all.
var deepChecks = []string{deepAdmission, deepNode}

// deepFlags say what may be done beyond reading the API.
type deepFlags struct {
	deep                               []string
	nodeImage, nodeNamespace, nodeExec string
}

func (f *deepFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.deep, "deep", nil, "allow `CHECKS` that do more than read: \"admission\" sends dry-run writes, and \"node\" runs a short-lived privileged pod on the node")
	flags.Lookup("deep").NoOptDefVal = strings.Join(deepChecks, ",")
	flags.StringVar(&f.nodeImage, "node-image", "busybox:stable", "the `IMAGE` of the pod that --deep=node runs; any busybox image works")
	flags.StringVar(&f.nodeNamespace, "node-namespace", "", "the `NAMESPACE` of the pod that --deep=node runs (default: the context's namespace)")
	flags.StringVar(&f.nodeExec, "node-exec", "", "inspect nodes with this `COMMAND` instead of a pod, for example 'ssh {node} sudo'; podcause appends \"sh -s\"")
	completeFlag(cmd, "deep", cobra.FixedCompletions(deepChecks, cobra.ShellCompDirectiveNoFileComp))
}

func (f deepFlags) allows(check string) bool { return slices.Contains(f.deep, check) }

func (f deepFlags) usesPod() bool { return f.allows(deepNode) && f.nodeExec == "" }

func (f deepFlags) validate(cmd *cobra.Command) error {
	if i := slices.IndexFunc(f.deep, func(check string) bool { return !slices.Contains(deepChecks, check) }); i >= 0 {
		return fmt.Errorf("--deep has no check %q; the checks are: %s", f.deep[i], strings.Join(deepChecks, ", "))
	}
	given := cmd.Flags().Changed
	for _, flag := range []string{"node-image", "node-namespace"} {
		if given(flag) && !f.allows(deepNode) && !given("node-exec") {
			return fmt.Errorf("--%s applies only to the pod that --deep=node runs; add --deep=node", flag)
		}
	}
	switch {
	case given("node-image") && (f.nodeImage == "" || strings.ContainsFunc(f.nodeImage, unicode.IsSpace)):
		return errors.New("--node-image needs an image name, such as busybox:stable")
	case given("node-namespace") && len(validation.IsDNS1123Label(f.nodeNamespace)) > 0:
		return fmt.Errorf("--node-namespace %q is not a valid namespace name", f.nodeNamespace)
	case given("node-exec"):
		if _, err := node.ParseCommand(f.nodeExec); err != nil {
			return fmt.Errorf("--node-exec: %w; a valid example is 'ssh {node} sudo'", err)
		}
	}
	return nil
}

// nodeSource adds captures to a cluster. It returns nil if no flag allows them.
func (f deepFlags) nodeSource(live *cluster.Source) (evidence.Source, error) {
	switch {
	case f.usesPod():
		return node.New(live, live.NodePods(f.nodeImage)), nil
	case f.nodeExec == "":
		return nil, nil
	}
	command, err := node.ParseCommand(f.nodeExec)
	if err != nil {
		return nil, err
	}
	return node.New(live, command), nil
}

// closeNodes ends whatever was started on nodes. It comes before the report is
// printed, since a closed pipe ends the process.
func (a *app) closeNodes(in *investigate.Input) {
	nodes, ok := in.Nodes.(*node.Source)
	if !ok {
		return
	}
	if err := nodes.Close(); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			fmt.Fprintln(a.err, "warning:", render.Plain(line))
		}
	}
}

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
