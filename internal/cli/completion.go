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
		Long: `Print a script that completes the command kubectl-podcause.

To complete "kubectl podcause", kubectl looks on the PATH for a program named
` + completerName + `. "make install" and the archives provide it.
Otherwise, as after an install by krew, a link to this program is enough.`,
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
			return fmt.Errorf("name a shell: %s", strings.Join(shells, ", "))
		},
	}
}
