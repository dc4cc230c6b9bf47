package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/mcp"
	"github.com/podcause/podcause/internal/source/files"
	"github.com/podcause/podcause/report"
)

func (a *app) mcpCommand() *cobra.Command {
	options := mcp.Options{Version: currentVersion()}
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve read-only diagnosis tools to an MCP client",
		Long: `Run a Model Context Protocol (MCP) server on standard input and output, until
the input ends. Its tools are diagnose_cluster, diagnose_text and explain_cause.
Only the first needs a cluster. No tool can run release, use --deep or open a
file.

kubectl's connection flags choose the cluster and the user. A client cannot
change them. -n only sets the default namespace, so use RBAC to limit what a
client can read.`,
		Example: `  kubectl podcause mcp
  kubectl podcause mcp --context staging --as podcause-reader`,
		Args: atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case options.Timeout <= 0:
				return errors.New("--timeout must be more than 0, because every call needs a time limit")
			case options.MaxBytes < mcp.LeastMaxBytes:
				return fmt.Errorf("--max-bytes must be at least %d", mcp.LeastMaxBytes)
			case *a.kube.Password != "" && *a.kube.Username == "":
				return errors.New("--password needs --username here, because the MCP server cannot prompt for it")
			}
			if err := (investigate.Options{Namespace: *a.kube.Namespace}).Validate(); err != nil {
				return err
			}
			if a.inputIsKeyboard() {
				fmt.Fprintln(a.err, "This is an MCP server, and is meant to be started by an MCP client. Press Ctrl-D to exit.")
			}
			backend := &mcpBackend{started: a.kube, timeout: options.Timeout, context: *a.kube.Context}
			return mcp.Serve(cmd.Context(), backend, options, a.in, a.out)
		},
	}
	cmd.Flags().DurationVar(&options.Timeout, "timeout", mcp.DefaultTimeout, "stop each call after this `TIME` and report what was found")
	cmd.Flags().IntVar(&options.MaxBytes, "max-bytes", mcp.DefaultMaxBytes, "limit each result to this many `BYTES`")
	return cmd
}

// mcpBackend runs the tools' diagnoses. It never sets deepFlags, so its transport passes only GETs.
type mcpBackend struct {
	started kubeFlags
	timeout time.Duration

	mu      sync.Mutex
	context string
}

func (b *mcpBackend) DiagnoseCluster(ctx context.Context, args mcp.ClusterArguments) (mcp.Diagnosis, error) {
	kube := b.connectionFlags()
	kube.Context, kube.Namespace = new(b.pinnedContext()), new(cmp.Or(args.Namespace, *b.started.Namespace))
	o := investigate.Options{AllNamespaces: args.AllNamespaces}
	found, err := b.diagnose(ctx, o, args.Scope, func(context.Context, investigate.Options) (*investigate.Input, error) {
		return kube.connect(deepFlags{})
	})
	return mcp.Diagnosis{Report: found, Context: *kube.Context}, err
}

func (b *mcpBackend) DiagnoseText(ctx context.Context, args mcp.TextArguments) (found mcp.Diagnosis, err error) {
	o := investigate.Options{Files: []string{files.Stdin}, Stdin: strings.NewReader(args.Text), StdinName: "the text"}
	if args.Now != "" {
		if o.Now, err = parseNow(args.Now); err != nil {
			return found, err
		}
	}
	found.Report, err = b.diagnose(ctx, o, args.Scope, investigate.OpenFiles)
	return found, err
}

func (b *mcpBackend) diagnose(ctx context.Context, o investigate.Options, scope mcp.Scope, open investigate.Opener) (*report.Report, error) {
	o.Namespace, o.Selector, o.Targets, o.Timeout = scope.Namespace, scope.Selector, scope.Targets, b.timeout
	result, err := investigate.Diagnose(ctx, o, open)
	return result.Report, err
}

func (*mcpBackend) Causes() []report.CauseDoc { return causes.Catalogue() }

func (b *mcpBackend) Cause(id string) (report.CauseDoc, error) { return findCause(b.Causes(), id) }

// connectionFlags copies the server's flags without the kubeconfig that they
// cache, so that logging in again takes effect at the next call.
func (b *mcpBackend) connectionFlags() kubeFlags {
	kube := genericclioptions.NewConfigFlags(true)
	from, to := reflect.ValueOf(b.started.ConfigFlags).Elem(), reflect.ValueOf(kube).Elem()
	for i := range to.NumField() {
		if to.Field(i).CanSet() {
			to.Field(i).Set(from.Field(i))
		}
	}
	if *kube.Username == "" {
		// Where a password is allowed, client-go prompts on the process's own streams.
		kube.Password = nil
	}
	kube.WithWrapConfigFn(func(config *rest.Config) *rest.Config {
		if config.ExecProvider != nil {
			config.ExecProvider.StdinUnavailable = true
			config.ExecProvider.StdinUnavailableMessage = "standard input is used for the MCP session"
		}
		return config
	})
	return kubeFlags{kube}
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
