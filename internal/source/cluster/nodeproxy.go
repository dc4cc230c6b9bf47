package cluster

import (
	"cmp"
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
	errNoProxy       = unknownReason(evidence.Forbidden)
	errKubeletHangs  = unknownReason("the kubelet is up, but hangs on this request")
	errRuntimeSilent = unknownReason("the container runtime does not answer")

	// refusalWait is long enough for a refusal to arrive, and short beside a dead kubelet's silence.
	refusalWait = 300 * time.Millisecond
)

// proxyAccess learns from one request whether nodes/proxy is allowed. Most users
// lack it, and a refusal for every node would fill the audit log.
type proxyAccess struct {
	first     sync.Once
	settled   chan struct{}
	forbidden atomic.Bool
}

func (g *proxyAccess) try(send func() error) error {
	leads := false
	g.first.Do(func() { leads, g.settled = true, make(chan struct{}) })
	if leads {
		defer close(g.settled)
	} else {
		select {
		case <-g.settled:
		case <-time.After(refusalWait):
		}
	}
	if g.forbidden.Load() {
		return errNoProxy
	}
	err := send()
	if r := httpErrorIn(err); r.code == http.StatusForbidden && !fromKubelet(r) {
		g.forbidden.Store(true)
	}
	return err
}

// viaProxy sends r, whose suffix is the kubelet's own path, through the API server.
func (s *Source) viaProxy(ctx context.Context, node string, r request, read replyReader) error {
	r.path, r.accept, r.deadline, r.proxied = nodes.path("", node, "proxy"), "*/*", cmp.Or(r.deadline, s.deadlines.log), true
	return s.do(ctx, r, read)
}

// listRunning asks the kubelet, which asks its runtime. When the reply is slow it finds out
// who hangs: a kubelet that is up has a log worth reading, and is on a machine that is on.
func (s *Source) listRunning(ctx context.Context, node string, wait deadline, list *corev1.PodList) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var healthy, heard atomic.Bool
	probe := func(path string, then func(error)) *time.Timer {
		return time.AfterFunc(s.deadlines.log.idle/3, func() { then(s.viaProxy(ctx, node, request{suffix: path, deadline: wait}, discard)) })
	}
	defer probe("/healthz", func(err error) { healthy.Store(err == nil) }).Stop()
	// A kubelet whose packets to the API server are dropped hangs while it authorizes a
	// request. It has nothing at its root, and says so without asking anyone.
	defer probe("/", func(err error) {
		if err == nil || fromKubelet(httpErrorIn(err)) {
			heard.Store(true)
		}
	}).Stop()
	err := s.viaProxy(ctx, node, request{suffix: "/runningpods/", deadline: wait}, func(resp *http.Response) error {
		heard.Store(true)
		return into(list)(resp)
	})
	switch {
	case timedOut(err) && healthy.Load():
		return errRuntimeSilent
	case timedOut(err) && heard.Load():
		return errKubeletHangs
	case err == nil && list.Kind != "PodList":
		// Any other JSON would read as a node on which nothing runs.
		return errUnreadable
	}
	return err
}

func (s *Source) runningPods(ctx context.Context, q evidence.Query) evidence.Answer {
	var list corev1.PodList
	var reachability evidence.Reachability
	wait := s.deadlines.log
	if q.Patient {
		wait = s.deadlines.deadNode
	}
	err := s.proxy.try(func() error {
		return s.callKubelet(ctx, q.Node, true, func() error {
			start := time.Now()
			err := s.listRunning(ctx, q.Node, wait, &list)
			if ctx.Err() == nil {
				reachability = reachabilityOf(err, time.Since(start))
			}
			return err
		})
	})
	if err != nil {
		return kubeletFailure(err, reachability)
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
	return normalize(kept, evidence.Pods.Type)
}

func discard(*http.Response) error { return nil }
