// Package podcause says why a Kubernetes pod is stuck in Terminating, keeps
// crashing or does not start. It is the library behind `kubectl podcause`.
//
// It only reads: every request to a cluster is a GET.
package podcause

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/source/cluster"
	"github.com/podcause/podcause/internal/source/files"
	"github.com/podcause/podcause/report"
)

// Options say what to diagnose. Set Config for a cluster, or else Files, Reader or both.
type Options struct {
	// Config is the cluster to read. It is not changed.
	Config *rest.Config
	// Files are the paths of files, folders or archives, of any kind that `kubectl podcause -f` reads.
	Files []string
	// Reader is read as one more file.
	Reader io.Reader
	// Now is the time that ages in files are measured from. By default the files give it.
	Now time.Time

	// Namespace is where to look. By default it is "default" in a cluster, and all that the files hold.
	Namespace string
	// AllNamespaces looks in every namespace.
	AllNamespaces bool
	// Selector picks pods by their labels, as in "app=web".
	Selector string
	// Targets are each POD or TYPE/NAME, as in "deploy/api". They exclude AllNamespaces and Selector.
	Targets []string

	// Timeout limits the diagnosis, and separately the reading of files. Zero is no limit.
	Timeout time.Duration
}

// Diagnose returns a report on the pods that o selects. It may be called concurrently.
//
// What could not be read, or not in time, is a gap in the report. An error means
// that o is invalid, nothing could be read, a target does not exist, or ctx was cancelled.
func Diagnose(ctx context.Context, o Options) (*report.Report, error) {
	options := investigate.Options{
		Namespace: o.Namespace, AllNamespaces: o.AllNamespaces, Selector: o.Selector, Targets: o.Targets,
		Stdin: o.Reader, StdinName: "the reader", Now: o.Now, Timeout: o.Timeout,
	}
	for _, path := range o.Files {
		if path == files.Stdin {
			path = "./" + path
		}
		options.Files = append(options.Files, path)
	}
	if o.Reader != nil {
		options.Files = append(options.Files, files.Stdin)
	}
	if (o.Config == nil) == (len(options.Files) == 0) {
		return nil, errors.New("set either Config, or Files or Reader")
	}
	result, err := investigate.Diagnose(ctx, options, o.open)
	if result.Interrupted {
		return nil, ctx.Err()
	}
	return result.Report, err
}

func (o Options) open(ctx context.Context, options investigate.Options) (*investigate.Input, error) {
	if o.Config == nil {
		return investigate.OpenFiles(ctx, options)
	}
	return investigate.OpenCluster(o.Config, metav1.NamespaceDefault, cluster.Options{UserAgent: cmp.Or(o.Config.UserAgent, "podcause")})
}
