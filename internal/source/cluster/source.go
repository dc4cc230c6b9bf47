// Package cluster answers queries from a live API server. It is meant for a
// cluster that is already in trouble: it merges questions into few requests,
// streams what is large, and gives every request a deadline.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // A kubeconfig may name the OIDC provider.
	"k8s.io/client-go/rest"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/redact"
)

// Options are the choices that a rest.Config does not hold. By default, only
// GET requests leave the process.
type Options struct {
	UserAgent string
	// AllowDryRun lets dry-run writes to pods and access reviews through.
	AllowDryRun bool
	// NodePodNamespace, if set, lets NodePods create and delete its pods there.
	NodePodNamespace string
	// Connection goes into the commands that errors suggest.
	Connection evidence.Connection
}

// Source is an evidence.Source for one investigation: it keeps the time of its
// first connection and the kubelets that failed. It is safe for concurrent use.
type Source struct {
	shared
	// Requests that wait on a kubelet or a webhook have their own slots, so that
	// they cannot hold up reads.
	readSlots, proxySlots *semaphore.Weighted
	proxy                 proxyAccess
	connecting            *semaphore.Weighted
	connectedAt           atomic.Pointer[time.Time]
	// answered and rejected tell bad credentials from a single refused request.
	answered, rejected atomic.Bool
	// kubelets maps a node's name to its *kubelet, and served an API version to its []metav1.APIResource.
	kubelets, served sync.Map
}

// shared is what a Source hands on to the next investigation.
type shared struct {
	Options
	server      *url.URL
	client      *http.Client
	guard       *guard
	deadlines   deadlines
	cachedNames bool
	// hasPlugin is set when a 401 makes a credential plugin fetch new credentials.
	hasPlugin bool
}

var _ evidence.Source = (*Source)(nil)

// New returns a source for the server that config names. It makes no request.
func New(config *rest.Config, opts Options) (*Source, error) {
	config = rest.CopyConfig(config)
	if opts.UserAgent != "" {
		config.UserAgent = opts.UserAgent
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("bad API server address: %s; check the kubeconfig or --server", redact.Text(err.Error()))
	}
	// client-go puts credential plugins outside this wrapper, so the time that a
	// person takes to log in does not count against a request.
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return deadlineTransport{next} })
	hasPlugin := config.ExecProvider != nil
	if hasPlugin {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return afterPlugin{next} })
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, fmt.Errorf("cannot set up a connection to %s: %w; check the kubeconfig", addressOf(server), err)
	}
	if hasPlugin {
		transport = beforePlugin{next: transport, turn: semaphore.NewWeighted(1)}
	}
	guarded := &guard{next: transport, allowDryRun: opts.AllowDryRun, nodePodNamespace: opts.NodePodNamespace}
	client := &http.Client{
		Transport: guarded,
		// The transport would hand the credentials to any host that a redirect names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	first := Source{shared: shared{Options: opts, server: server, client: client, guard: guarded, deadlines: deadlinesFor(config.Timeout), hasPlugin: hasPlugin}}
	return first.NewSession(), nil
}

// NewSession returns a source for another investigation, over the same connections.
func (s *Source) NewSession() *Source {
	return &Source{
		shared:     s.shared,
		readSlots:  semaphore.NewWeighted(16),
		proxySlots: semaphore.NewWeighted(32),
		connecting: semaphore.NewWeighted(1),
	}
}

// UseCacheForNames lets a cluster-wide Index come from the watch cache, which is
// twice as fast and may be a little stale. Call it before the first Fetch.
func (s *Source) UseCacheForNames() { s.cachedNames = true }

// Now is the server's time when Connect succeeded. It is the client's only if no
// reply has come, or the reply had no date.
func (s *Source) Now() time.Time {
	if t := s.connectedAt.Load(); t != nil {
		return *t
	}
	return localTime()
}

func localTime() time.Time { return time.Now().UTC().Truncate(time.Second) }

func dateOf(header http.Header) time.Time {
	if t, err := http.ParseTime(header.Get("Date")); err == nil {
		return t.UTC()
	}
	return localTime()
}

// Fetch answers every query. It fails only if the server has never answered and
// cannot be reached or rejects the credentials.
func (s *Source) Fetch(ctx context.Context, queries []evidence.Query) (map[evidence.Query]evidence.Answer, error) {
	b := &batch{Source: s, answers: make(map[evidence.Query]evidence.Answer, len(queries))}
	if len(queries) == 0 {
		return b.answers, nil
	}
	if err := s.Connect(ctx); err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		return nil, err
	}
	b.start(ctx, queries)
	b.work.Wait()
	if err := s.checkCredentials(); err != nil {
		return nil, err
	}
	return b.answers, nil
}
