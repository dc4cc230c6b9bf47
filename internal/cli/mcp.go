package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/internal/mcp"
	"github.com/podcause/podcause/internal/source/files"
	"github.com/podcause/podcause/report"
)

func (a *app) mcpCommand() *cobra.Command {
	options := mcp.Options{Version: currentVersion()}
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve read-only diagnosis tools to an MCP client",
		Long: `Serve the Model Context Protocol on standard input and output, until the input
ends. The tools are diagnose_cluster, diagnose_text and explain_cause, and the
last two need no cluster. None can reach release or --deep, or open a file.

kubectl's connection flags choose the cluster and the user, and no call can
change them. -n is only the default namespace: limit a client with RBAC.`,
		Example: `  kubectl podcause mcp
  kubectl podcause mcp --context staging --as podcause-reader`,
		Args: atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case options.Timeout <= 0:
				return errors.New("--timeout must be more than 0; every call has a limit")
			case options.MaxBytes < mcp.LeastMaxBytes:
				return fmt.Errorf("--max-bytes must be at least %d", mcp.LeastMaxBytes)
			case *a.kube.Password != "" && *a.kube.Username == "":
				return errors.New("--password needs --username here, since the server cannot prompt")
			}
			if _, err := (diagnoseFlags{}).request(cmd, *a.kube.Namespace, nil); err != nil {
				return err
			}
			if a.inputIsKeyboard() {
				fmt.Fprintln(a.err, "This is an MCP server, which a client should start. Ctrl-D ends it.")
			}
			backend := &mcpBackend{cmd: cmd, started: a.kube, timeout: options.Timeout, context: *a.kube.Context}
			return mcp.Serve(cmd.Context(), backend, options, a.in, a.out)
		},
	}
	cmd.Flags().DurationVar(&options.Timeout, "timeout", mcp.DefaultTimeout, "a call reports what is known after this `TIME`")
	cmd.Flags().IntVar(&options.MaxBytes, "max-bytes", mcp.DefaultMaxBytes, "keep each diagnosis within this many `BYTES`")
	return cmd
}

// mcpBackend runs each call as a command line of its own, whose streams are not
// the protocol's. It never sets deepFlags, so its transport passes only GETs.
type mcpBackend struct {
	cmd     *cobra.Command
	started *genericclioptions.ConfigFlags
	timeout time.Duration

	mu      sync.Mutex
	context string
}

func (b *mcpBackend) DiagnoseCluster(ctx context.Context, args mcp.ClusterArguments) (mcp.Diagnosis, error) {
	kube := b.connectionFlags()
	kube.Context, kube.Namespace = new(b.pinnedContext()), new(cmp.Or(args.Namespace, *b.started.Namespace))
	found, err := b.run(ctx, &app{kube: kube}, diagnoseFlags{allNamespaces: args.AllNamespaces}, args.Scope)
	return mcp.Diagnosis{Report: found, Context: *kube.Context}, err
}

func (b *mcpBackend) DiagnoseText(ctx context.Context, args mcp.TextArguments) (mcp.Diagnosis, error) {
	call := &app{terminal: terminal{in: strings.NewReader(args.Text)}}
	found, err := b.run(ctx, call, diagnoseFlags{files: []string{files.Stdin}, nowText: args.Now}, args.Scope)
	if err != nil {
		if rest, ok := strings.CutPrefix(err.Error(), "standard input"); ok {
			err = errors.New("the text" + rest)
		}
	}
	return mcp.Diagnosis{Report: found}, err
}

func (b *mcpBackend) run(ctx context.Context, call *app, flags diagnoseFlags, scope mcp.Scope) (*report.Report, error) {
	call.out, call.err = io.Discard, io.Discard
	flags.selector, flags.timeout = scope.Selector, b.timeout
	req, err := flags.request(b.cmd, scope.Namespace, scope.Targets)
	if err != nil {
		return nil, err
	}
	result, err := call.investigate(ctx, req)
	return result.Report, err
}

func (*mcpBackend) Causes() []report.CauseDoc { return diagnose.Catalogue() }

func (b *mcpBackend) Cause(id string) (report.CauseDoc, error) { return findCause(b.Causes(), id) }

// connectionFlags copies the server's flags without the kubeconfig that they
// cache, so that logging in again takes effect at the next call.
func (b *mcpBackend) connectionFlags() *genericclioptions.ConfigFlags {
	kube := genericclioptions.NewConfigFlags(true)
	from, to := reflect.ValueOf(b.started).Elem(), reflect.ValueOf(kube).Elem()
	for i := range to.NumField() {
		if to.Field(i).CanSet() {
			to.Field(i).Set(from.Field(i))
		}
	}
	if *kube.Username == "" {
		// Where a password is allowed, client-go prompts on the process's own streams.
		kube.Password = nil
	}
	return kube.WithWrapConfigFn(func(config *rest.Config) *rest.Config {
		if config.ExecProvider != nil {
			config.ExecProvider.StdinUnavailable = true
			config.ExecProvider.StdinUnavailableMessage = "it carries the MCP session"
		}
		return config
	})
}

// pinnedContext keeps the first context that was used, so that `kubectl config
// use-context` in another window cannot move a conversation to another cluster.
func (b *mcpBackend) pinnedContext() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.context == "" {
		// The call itself reports a kubeconfig that cannot be used.
		raw, _ := b.connectionFlags().ToRawKubeConfigLoader().RawConfig()
		if raw.Contexts[raw.CurrentContext] != nil {
			b.context = raw.CurrentContext
		}
	}
	return b.context
}
