package cli

import "github.com/spf13/cobra"

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{Use: "mcp", Short: "Serve read-only diagnosis tools to an MCP client"}
}
