// Package cli is the command line: it turns flags into validated options,
// prints the result, and chooses the exit code.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/klog/v2"

	"github.com/podcause/podcause/internal/render"
)

// exitCode is part of the contract: scripts depend on these numbers.
type exitCode int

const (
	exitOK          exitCode = 0
	exitIncidents   exitCode = 1
	exitFailed      exitCode = 2
	exitRefused     exitCode = 3
	exitIncomplete  exitCode = 4
	exitInterrupted exitCode = 130
)

// completerName is the program that kubectl runs to complete this plugin's arguments.
const completerName = "kubectl_complete-podcause"

// app is what every verb shares.
type app struct {
	terminal
	kube kubeFlags
	// exit is the code of a verb that returned no error.
	exit exitCode
}

// Main runs a command line, program name first, and returns its exit code.
func Main(argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	// client-go logs the errors that it also returns, and would write over the report.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first Ctrl-C prints what is known. A second one kills.
	context.AfterFunc(ctx, stop)

	args := argv[1:]
	if strings.TrimSuffix(filepath.Base(argv[0]), ".exe") == completerName {
		if len(args) == 0 {
			args = []string{""}
		}
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}

	a := &app{terminal: terminal{in: stdin, out: stdout, err: stderr}, kube: kubeFlags{genericclioptions.NewConfigFlags(true)}}
	root := a.rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return int(a.exit)
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		return int(exitInterrupted)
	}
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	for i := range lines {
		lines[i] = render.Plain(lines[i])
	}
	fmt.Fprintln(stderr, "error:", strings.Join(lines, "\n  "))
	return int(exitFailed)
}

func (a *app) rootCommand() *cobra.Command {
	root := a.diagnoseCommand()
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl podcause"}
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.err)
	root.SetFlagErrorFunc(flagError)
	root.SetUsageFunc(usage)
	root.Version = currentVersion()
	root.SetVersionTemplate("kubectl-podcause {{.Version}}\n")
	// Declared here so that cobra does not take -v, which is verbosity in kubectl.
	root.Flags().Bool("version", false, "print the version")
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.AddCommand(a.releaseCommand(), a.watchCommand(), a.explainCommand(), a.demoCommand(), a.nodeScriptCommand(), a.versionCommand(), a.completionCommand())
	root.AddCommand(a.rbacCommand(), a.mcpCommand())
	root.SetHelpCommand(helpCommand())
	return root
}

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
