package cluster

import (
	"context"
	"net/http"
	"time"

	"github.com/podcause/podcause/internal/login"

	"golang.org/x/sync/semaphore"
)

// client-go runs a credential plugin in a round tripper of its own: before a
// request, and again after a 401. It says nothing when it does, so these two
// stand on either side of it, and mark those parts of a request as a login.
type (
	beforePlugin struct {
		next http.RoundTripper
		// turn lets one request in at a time. In client-go's own queue, requests
		// that were cancelled would each start the plugin again.
		turn *semaphore.Weighted
	}
	afterPlugin struct{ next http.RoundTripper }
)

// pluginCall is one request's way through the plugin's round tripper.
type pluginCall struct {
	turn *semaphore.Weighted
	// end is nil while the request is not in there.
	end func()
}

type pluginCallKey struct{}

// signalDelay is ample for a signal to cancel a context.
const signalDelay = 200 * time.Millisecond

func (v *pluginCall) enter(ctx context.Context) error {
	end := login.Begin(ctx)
	if err := v.turn.Acquire(ctx, 1); err != nil {
		end()
		return networkError{err}
	}
	v.end = end
	return nil
}

func (v *pluginCall) leave() {
	if v.end != nil {
		v.turn.Release(1)
		v.end()
		v.end = nil
	}
}

func (a beforePlugin) RoundTrip(req *http.Request) (*http.Response, error) {
	visit := &pluginCall{turn: a.turn}
	if err := visit.enter(req.Context()); err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	defer visit.leave()
	resp, err := a.next.RoundTrip(req.WithContext(context.WithValue(req.Context(), pluginCallKey{}, visit)))
	if visit.end != nil {
		// The plugin may have failed. Ctrl-C reaches it too, and can kill it before
		// the context ends, which must not read as a failure or start it again.
		sleep(req.Context(), signalDelay)
	}
	return resp, err
}

func (b afterPlugin) RoundTrip(req *http.Request) (*http.Response, error) {
	visit := req.Context().Value(pluginCallKey{}).(*pluginCall)
	visit.leave()
	resp, err := b.next.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	if err := visit.enter(req.Context()); err != nil {
		resp.Body.Close()
		return nil, err
	}
	return resp, nil
}
