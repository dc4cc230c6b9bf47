package cluster

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	errNoProxy       = reason(evidence.Forbidden)
	errNoDebugging   = reason("the kubelet does not serve this")
	errRuntimeSilent = reason("the container runtime does not answer")

	// headStart is long enough for a refusal to arrive, and short beside a dead kubelet's silence.
	headStart = 300 * time.Millisecond
)

// proxyGrant learns from one request whether nodes/proxy is allowed. Most users
// lack it, and a refusal for every node would fill the audit log.
type proxyGrant struct {
	first     sync.Once
	settled   chan struct{}
	forbidden atomic.Bool
}

func (g *proxyGrant) try(send func() error) error {
	leads := false
	g.first.Do(func() { leads, g.settled = true, make(chan struct{}) })
	if leads {
		defer close(g.settled)
	} else {
		select {
		case <-g.settled:
		case <-time.After(headStart):
		}
	}
	if g.forbidden.Load() {
		return errNoProxy
	}
	err := send()
	if refusalIn(err).code == http.StatusForbidden {
		g.forbidden.Store(true)
	}
	return err
}

// askKubelet runs a conversation with one kubelet, unless it is known to be in vain.
func (s *Source) askKubelet(ctx context.Context, node string, talk func() error) error {
	err := s.proxy.try(func() error { return s.kubelets.call(ctx, node, talk) })
	if notFound(err) || refusalIn(err).code == http.StatusMethodNotAllowed {
		return errNoDebugging
	}
	return err
}

// viaProxy sends r, whose path is the kubelet's own, through the API server.
func (s *Source) viaProxy(ctx context.Context, node string, r request, read func(reply) error) error {
	root, err := joinPath([]string{"api", "v1", "nodes", node, "proxy"})
	if err != nil {
		return err
	}
	r.path, r.accept, r.deadline, r.relayed = root+r.path, "*/*", s.deadlines.log, true
	return s.do(ctx, r, read)
}

func (s *Source) runningPods(ctx context.Context, q evidence.Query) evidence.Answer {
	var list corev1.PodList
	err := s.askKubelet(ctx, q.Node, func() error {
		// The kubelet asks its runtime for this. When only the runtime hangs, the
		// kubelet's log is the best evidence left, and must not be given up too.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var alive atomic.Bool
		probe := time.AfterFunc(s.deadlines.log.idle/3, func() {
			alive.Store(s.viaProxy(ctx, q.Node, request{path: "/healthz"}, discard) == nil)
		})
		defer probe.Stop()
		err := s.viaProxy(ctx, q.Node, request{path: "/runningpods/"}, into(&list))
		if timedOut(err) && alive.Load() {
			return errRuntimeSilent
		}
		return err
	})
	if err == nil && list.Kind != "PodList" {
		// Any other JSON would read as a node on which nothing runs.
		err = errUnreadable
	}
	if err != nil {
		return unknown(err)
	}
	answer := evidence.Answer{State: evidence.Present}
	for _, pod := range list.Items {
		// A capture's own pod is soon gone from the API, and would pass for a ghost.
		if !strings.HasPrefix(pod.Name, nodePodPrefix) {
			answer.Objects = append(answer.Objects, namesOnly(pod))
		}
	}
	slices.SortFunc(answer.Objects, func(a, b evidence.Object) int { return strings.Compare(string(a.GetUID()), string(b.GetUID())) })
	return answer
}

func namesOnly(pod corev1.Pod) evidence.Object {
	kept := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace, UID: pod.UID}}
	for _, c := range pod.Spec.Containers {
		kept.Spec.Containers = append(kept.Spec.Containers, corev1.Container{Name: c.Name})
	}
	slices.SortFunc(kept.Spec.Containers, func(a, b corev1.Container) int { return strings.Compare(a.Name, b.Name) })
	return tidy(kept, evidence.Pods.Type)
}

func discard(reply) error { return nil }
