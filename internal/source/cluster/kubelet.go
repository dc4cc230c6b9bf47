package cluster

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

const (
	// callsPerKubelet keeps one dead node from taking every slot.
	callsPerKubelet = 4

	errKubeletUnreachable = unknownReason("kubelet unreachable")
)

// kubelet remembers a node that did not answer, so that it costs only one wait.
type kubelet struct {
	slots   *semaphore.Weighted
	failure atomic.Pointer[error]
}

// callKubelet runs send unless the node's kubelet has failed before. With anyway it runs send whatever
// came of other requests, for an answer that has to be first-hand.
func (s *Source) callKubelet(ctx context.Context, node string, anyway bool, send func() error) error {
	if node == "" {
		return send()
	}
	entry, _ := s.kubelets.LoadOrStore(node, &kubelet{slots: semaphore.NewWeighted(callsPerKubelet)})
	target := entry.(*kubelet)
	if err := target.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer target.slots.Release(1)
	if failure := target.failure.Load(); failure != nil && !anyway {
		return *failure
	}
	err := send()
	switch {
	case kubeletUnreachable(httpErrorIn(err)):
		err = errKubeletUnreachable
	case !timedOut(err) || ctx.Err() != nil:
		return err
	}
	target.failure.Store(&err)
	return err
}

// kubeletUnreachable reports whether the API server failed to reach the kubelet. With a
// 500 it quotes its own failed request; any other 500 concerns one container.
func kubeletUnreachable(r httpError) bool {
	switch r.code {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case http.StatusInternalServerError:
		return strings.Contains(r.message, `Get "http`) || strings.Contains(r.message, "no preferred addresses found")
	}
	return false
}
