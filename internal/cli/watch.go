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
		Short: "Keep watching, and print incidents as they start and end",
		Long: `Watch a namespace or the whole cluster. Print each incident when it starts
(opened), when its cause changes (changed) and when it ends (cleared). The
command runs until you interrupt it, and changes nothing in the cluster.`,
		Example: `  kubectl podcause watch -A
  kubectl podcause watch -n shop -l app=api -o json  # one JSON object per line
  kubectl podcause watch -A --listen 127.0.0.1:8080  # serve metrics and report
  kubectl podcause watch -A --save-dir incidents     # save evidence for -f`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("watch does not take names such as %q; select pods with -n and -l", args[0])
			}
			return a.watch(cmd, f)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&f.AllNamespaces, "all-namespaces", "A", false, "watch all namespaces")
	flags.StringVarP(&f.Selector, "selector", "l", "", "watch only pods that match these `LABELS`, for example app=web")
	f.format.addFlag(cmd)
	flags.StringVar(&f.listen, "listen", "", "serve /metrics, /healthz, /readyz and the report at `HOST:PORT`; anyone who can connect can read them")
	flags.StringVar(&f.saveDir, "save-dir", "", "save each incident's evidence in `DIR`, with secrets masked")
	flags.StringVar(&f.saveLimit, "save-limit", "100Mi", "delete the oldest snapshots when together they exceed this `SIZE`")
	flags.DurationVar(&f.Timeout, "timeout", investigate.DefaultTimeout, "stop each diagnosis after this `TIME`; 0 means no limit")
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
		return nil, errors.New("--save-dir needs a directory name")
	case cmd.Flags().Changed("save-limit"):
		return nil, errors.New("--save-limit needs --save-dir")
	default:
		return nil, nil
	}
	archive, err := watch.OpenArchive(f.saveDir, limit.Value())
	return archive, saveError(f.saveDir, err)
}

func listen(address string) (net.Listener, error) {
	if _, port, err := net.SplitHostPort(address); err != nil || port == "" {
		return nil, fmt.Errorf("--listen %q is not HOST:PORT; use for example 127.0.0.1:8080, or :8080 for all addresses", address)
	}
	listener, err := net.Listen("tcp", address)
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("cannot listen on %s: %w", address, op.Err)
	}
	return listener, err
}
