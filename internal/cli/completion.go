package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// completionCommand replaces cobra's, whose help gives commands for a program
// named "kubectl-podcause" alone, and which accepts any shell's name in silence.
func (a *app) completionCommand() *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print a completion script for bash, zsh, fish or powershell",
		Long: `Print a shell completion script for the command kubectl-podcause.

To complete "kubectl podcause", kubectl looks on the PATH for a program named
` + completerName + `. "make install" and the release archives include it.
If it is missing, for example after an install with krew, create a link with
that name to this program.`,
		Example: `  source <(kubectl-podcause completion bash)

  cd "$(dirname "$(command -v kubectl-podcause)")"
  ln -s kubectl-podcause ` + completerName,
		Args:      atMost(1),
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root := cmd.Root(); strings.Join(args, "") {
			case "bash":
				return root.GenBashCompletionV2(a.out, true)
			case "zsh":
				return root.GenZshCompletion(a.out)
			case "fish":
				return root.GenFishCompletion(a.out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(a.out)
			}
			return fmt.Errorf("name a shell, one of: %s", strings.Join(shells, ", "))
		},
	}
}
