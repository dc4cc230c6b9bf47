package cluster

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/podcause/podcause/internal/evidence"
)

// deadline bounds one request.
type deadline struct {
	// idle is the longest wait for the headers, or for more of the body.
	idle time.Duration
	// total, unless zero, bounds the whole exchange.
	total time.Duration
}

type deadlines struct{ connect, object, list, aggregated, log, deadNode, dryRun deadline }

// forType returns usual, unless t is served from outside the API server.
func (d deadlines) forType(t evidence.Type, usual deadline) deadline {
	if t == evidence.PodMetrics.Type {
		return d.aggregated
	}
	return usual
}

func within(d time.Duration) deadline { return deadline{idle: d, total: d} }

// deadlinesFor applies --request-timeout, which is zero when it is not set.
func deadlinesFor(timeout time.Duration) deadlines {
	if timeout > 0 {
		d := within(timeout)
		return deadlines{connect: d, object: d, list: deadline{idle: timeout}, aggregated: d, log: d, deadNode: within(max(timeout, minDeadNodeWait)), dryRun: d}
	}
	return deadlines{
		connect: within(6 * time.Second),
		object:  within(10 * time.Second),
		// A list may be of any size, so only silence counts against it.
		list: deadline{idle: 15 * time.Second},
		// An aggregated API, which discovery also reaches, is often the first thing to die.
		aggregated: within(4 * time.Second),
		log:        deadline{idle: 3 * time.Second, total: 15 * time.Second},
		deadNode:   within(minDeadNodeWait),
		// A webhook may take 30 seconds to time out, and the refusal that follows is the proof.
		dryRun: within(36 * time.Second),
	}
}

// deadlineKey finds a request's deadline in its context.
type deadlineKey struct{}

// deadlineTransport starts a request's deadline at the moment that it goes to the network.
type deadlineTransport struct{ next http.RoundTripper }

func (w deadlineTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	limit, ok := req.Context().Value(deadlineKey{}).(deadline)
	if !ok {
		return w.next.RoundTrip(req)
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	expire := func() { cancel(context.DeadlineExceeded) }
	body := &deadlineBody{ctx: ctx, cancel: cancel, idleLimit: limit.idle, idle: time.AfterFunc(limit.idle, expire)}
	if limit.total > 0 {
		body.total = time.AfterFunc(limit.total, expire)
	}
	resp, err := w.next.RoundTrip(req.WithContext(ctx))
	if err != nil {
		err = causeOf(ctx, err)
		body.stop()
		return nil, networkError{err}
	}
	body.ReadCloser, resp.Body = resp.Body, body
	return resp, nil
}

type deadlineBody struct {
	io.ReadCloser
	ctx         context.Context
	cancel      context.CancelCauseFunc
	idleLimit   time.Duration
	idle, total *time.Timer
}

func (b *deadlineBody) Read(p []byte) (int, error) {
	b.idle.Reset(b.idleLimit)
	n, err := b.ReadCloser.Read(p)
	b.idle.Stop()
	if err != nil {
		// Even a clean end is suspect after a cancellation, since the server may
		// have ended its reply because of it.
		err = causeOf(b.ctx, err)
	}
	return n, err
}

func (b *deadlineBody) Close() error {
	defer b.stop()
	return b.ReadCloser.Close()
}

func (b *deadlineBody) stop() {
	b.idle.Stop()
	if b.total != nil {
		b.total.Stop()
	}
	b.cancel(nil)
}

// causeOf prefers the reason that ctx ended to the transport's account of it.
func causeOf(ctx context.Context, err error) error {
	switch {
	case ctx.Err() == nil:
		return err
	case timedOut(context.Cause(ctx)):
		return context.DeadlineExceeded
	}
	return ctx.Err()
}
