package cli

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/render"
)

// version is set by a release build:
// -ldflags "-X github.com/podcause/podcause/internal/cli.version=v1.2.3".
var version string

func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (a *app) versionCommand() *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  atMost(0),
		RunE: func(*cobra.Command, []string) error {
			this := build{Version: currentVersion(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
			return printAs(a, output, this, func(w io.Writer, b build, _ render.Options) error {
				_, err := fmt.Fprintf(w, "kubectl-podcause %s (%s, %s)\n", b.Version, b.Go, b.Platform)
				return err
			})
		},
	}
	output.addFlag(cmd, formatYAML)
	return cmd
}
