// Package login lets the callers of a request know when a credential plugin may be
// prompting a person, so that timeouts pause and nothing draws over the prompt.
package login

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// maxLoginWait is how long a time limit waits for one login. Without it, a plugin
// that hangs would hang a script for good.
const maxLoginWait = 5 * time.Minute

// ErrUnfinished is the cause of a context that ended while it waited for a login.
var ErrUnfinished = fmt.Errorf("the credential plugin did not finish within %.0f minutes; log in again", maxLoginWait.Minutes())

// observer is one of a chain, from a request's context up.
type observer struct {
	begin, end func()
	outer      *observer

	mu     sync.Mutex
	logins int
}

type observerKey struct{}

// Observe returns a context under which begin is called before a credential
// plugin can run, and end once none can. Most such spans are over at once,
// because the credentials are cached.
func Observe(ctx context.Context, begin, end func()) context.Context {
	outer, _ := ctx.Value(observerKey{}).(*observer)
	return context.WithValue(ctx, observerKey{}, &observer{begin: begin, end: end, outer: outer})
}

// Begin says that a request under ctx may run a credential plugin, until end is called.
func Begin(ctx context.Context) (end func()) {
	first, _ := ctx.Value(observerKey{}).(*observer)
	first.count(+1)
	return sync.OnceFunc(func() { first.count(-1) })
}

func (o *observer) count(change int) {
	for ; o != nil; o = o.outer {
		o.mu.Lock()
		if o.logins == 0 {
			o.begin()
		}
		if o.logins += change; o.logins == 0 {
			o.end()
		}
		o.mu.Unlock()
	}
}

// WithTimeout is context.WithTimeout, except that logging in does not use up the
// time. Its deadline therefore moves later with each login.
func WithTimeout(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	inner, cancel := context.WithCancelCause(parent)
	l := &limit{Context: inner, done: make(chan struct{}), deadline: time.Now().Add(timeout)}
	l.finish = sync.OnceFunc(func() { close(l.done) })
	l.timer = time.AfterFunc(timeout, func() { cancel(l.cause()) })
	context.AfterFunc(inner, l.finish)
	return Observe(l, l.pause, l.resume), func() {
		cancel(nil)
		l.timer.Stop()
	}
}

// limit has a Done channel of its own. With the inner one, the contexts derived
// from it would report that they were cancelled, and not that time ran out.
type limit struct {
	context.Context
	done   chan struct{}
	finish func()
	timer  *time.Timer

	mu       sync.Mutex
	deadline time.Time
	// pausedAt is zero while the time runs.
	pausedAt time.Time
}

func (l *limit) pause() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pausedAt = time.Now()
	l.timer.Reset(maxLoginWait)
}

func (l *limit) resume() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.deadline, l.pausedAt = l.deadline.Add(time.Since(l.pausedAt)), time.Time{}
	l.timer.Reset(time.Until(l.deadline))
}

func (l *limit) cause() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.pausedAt.IsZero() && time.Since(l.pausedAt) >= maxLoginWait {
		return ErrUnfinished
	}
	return context.DeadlineExceeded
}

func (l *limit) Deadline() (time.Time, bool) {
	l.mu.Lock()
	deadline := l.deadline
	if !l.pausedAt.IsZero() {
		deadline = deadline.Add(time.Since(l.pausedAt))
	}
	l.mu.Unlock()
	if outer, ok := l.Context.Deadline(); ok && outer.Before(deadline) {
		return outer, true
	}
	return deadline, true
}

func (l *limit) Done() <-chan struct{} { return l.done }

func (l *limit) Err() error {
	err := l.Context.Err()
	if err == nil {
		return nil
	}
	l.finish()
	if cause := context.Cause(l.Context); errors.Is(cause, ErrUnfinished) || errors.Is(cause, context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}

// Explain returns ErrUnfinished if that is why ctx ended, and otherwise err.
func Explain(ctx context.Context, err error) error {
	if err != nil && errors.Is(context.Cause(ctx), ErrUnfinished) {
		return ErrUnfinished
	}
	return err
}
