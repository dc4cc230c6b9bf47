package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/render"
	"github.com/podcause/podcause/internal/watch"
	"github.com/podcause/podcause/report"
)

type watchFlags struct {
	investigate.Options
	format                     format
	listen, saveDir, saveLimit string
}

func (a *app) watchCommand() *cobra.Command {
	var f watchFlags
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Print each incident as it opens, changes cause and clears",
		Long: `Follow a namespace or the cluster, and print each incident as it opens, changes
cause and clears. It runs until it is interrupted, and only reads.`,
		Example: `  kubectl podcause watch -A
  kubectl podcause watch -n shop -l app=api -o json  # one JSON object a line
  kubectl podcause watch -A --listen 127.0.0.1:8080  # metrics, and the report
  kubectl podcause watch -A --save-dir incidents     # keep the evidence, for -f`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("watch takes no names such as %q; narrow it with -n and -l", args[0])
			}
			return a.watch(cmd, f)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&f.AllNamespaces, "all-namespaces", "A", false, "watch every namespace")
	flags.StringVarP(&f.Selector, "selector", "l", "", "only pods whose `LABELS` match, as in app=web")
	output := formatFlag{format: &f.format, cmd: cmd, offered: []string{string(formatText), string(formatJSON)}, stream: true}
	output.register("the `FORMAT`: text, or json for one object a line")
	flags.StringVar(&f.listen, "listen", "", "serve /metrics, /healthz, /readyz and the report at `HOST:PORT`, to anyone who can reach it")
	flags.StringVar(&f.saveDir, "save-dir", "", "keep each incident's redacted evidence in `DIR`")
	flags.StringVar(&f.saveLimit, "save-limit", "100Mi", "remove the oldest snapshots past this `SIZE`")
	flags.DurationVar(&f.Timeout, "timeout", investigate.DefaultTimeout, "the `TIME` that each diagnosis may take; 0 is no limit")
	completeFlag(cmd, "save-dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	return cmd
}

func (a *app) watch(cmd *cobra.Command, f watchFlags) error {
	f.Namespace = *a.kube.Namespace
	err := f.Validate()
	if err != nil {
		return err
	}
	o := watch.Options{Timeout: f.Timeout, OnNotice: func(line string) { fmt.Fprintln(a.err, render.Plain(line)) }}
	o.OnChange = func(c report.Change) error {
		if f.format == formatJSON {
			return render.ChangeJSON(a.out, c)
		}
		return render.ChangeText(a.out, c, screenOf(a.out).renderOptions())
	}
	if o.Archive, err = f.archive(cmd); err != nil {
		return err
	}
	in, err := a.kube.connect(deepFlags{})
	if err != nil {
		return err
	}
	if o.Scope, err = in.Scope(cmd.Context(), f.Options); err != nil {
		return err
	}
	o.Informer, o.Source = in.Cluster, in.Reconnect
	watcher := watch.New(o)

	ctx, stop := context.WithCancelCause(cmd.Context())
	defer stop(nil)
	if cmd.Flags().Changed("listen") {
		listener, err := listen(f.listen)
		if err != nil {
			return err
		}
		server := &http.Server{Handler: watch.Handler(watcher.Report), ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
		defer server.Close()
		go func() { stop(server.Serve(listener)) }()
		o.OnNotice("listening on http://" + listener.Addr().String())
	}
	if err := watcher.Run(ctx); cmd.Context().Err() == nil {
		return err
	}
	a.exit = exitInterrupted
	return nil
}

// archive returns nil when nothing is to be saved.
func (f watchFlags) archive(cmd *cobra.Command) (*watch.Archive, error) {
	limit, err := resource.ParseQuantity(f.saveLimit)
	switch {
	case err != nil || limit.Value() < 1<<10:
		return nil, fmt.Errorf("--save-limit %q is not a size of 1Ki or more, such as 100Mi or 2G", f.saveLimit)
	case f.saveDir != "":
	case cmd.Flags().Changed("save-dir"):
		return nil, errors.New("--save-dir needs a folder's name")
	case cmd.Flags().Changed("save-limit"):
		return nil, errors.New("--save-limit goes with --save-dir")
	default:
		return nil, nil
	}
	archive, err := watch.OpenArchive(f.saveDir, limit.Value())
	return archive, saveError(f.saveDir, err)
}

func listen(address string) (net.Listener, error) {
	if _, port, err := net.SplitHostPort(address); err != nil || port == "" {
		return nil, fmt.Errorf("--listen %q is not HOST:PORT, as in 127.0.0.1:8080, or :8080 for every address", address)
	}
	listener, err := net.Listen("tcp", address)
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("cannot listen on %s: %w", address, op.Err)
	}
	return listener, err
}
