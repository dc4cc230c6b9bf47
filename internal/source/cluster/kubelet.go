package cluster

import (
	"context"
	"net/http"
	"strings"
	"sync"
)

const (
	// callsPerKubelet keeps one dead node from taking every slot.
	callsPerKubelet = 4

	errKubeletUnreachable = unknownReason("kubelet unreachable")
)

// kubelets remembers the nodes that did not answer, so that each costs one wait.
type kubelets struct {
	mu    sync.Mutex
	nodes map[string]*kubelet
}

type kubelet struct {
	slots   semaphore
	failure error
}

// call runs send unless the node's kubelet has failed before. With anyway it runs send whatever
// came of other requests, for an answer that has to be first-hand.
func (k *kubelets) call(ctx context.Context, node string, anyway bool, send func() error) error {
	if node == "" {
		return send()
	}
	target := k.on(node)
	if err := target.slots.acquire(ctx); err != nil {
		return err
	}
	defer target.slots.release()

	k.mu.Lock()
	err := target.failure
	k.mu.Unlock()
	if err != nil && !anyway {
		return err
	}

	switch err = send(); {
	case kubeletUnreachable(httpErrorIn(err)):
		err = errKubeletUnreachable
	case !timedOut(err) || ctx.Err() != nil:
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	target.failure = err
	return err
}

func (k *kubelets) on(node string) *kubelet {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.nodes == nil {
		k.nodes = map[string]*kubelet{}
	}
	if k.nodes[node] == nil {
		k.nodes[node] = &kubelet{slots: make(semaphore, callsPerKubelet)}
	}
	return k.nodes[node]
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
