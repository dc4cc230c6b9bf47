package login

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestLoginsDoNotUseUpTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		outer, cancel := WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		inner, cancel := WithTimeout(outer, time.Hour)
		defer cancel()
		request, cancel := context.WithCancel(inner)
		defer cancel()

		time.Sleep(4 * time.Second)
		first, second := Begin(request), Begin(request)
		time.Sleep(time.Minute)
		first()
		time.Sleep(time.Minute)
		second()
		if deadline, _ := request.Deadline(); time.Until(deadline) != 6*time.Second {
			t.Errorf("%s is left, want 6s", time.Until(deadline))
		}
		<-request.Done()
		if took := time.Since(start); took != 130*time.Second || !errors.Is(Explain(request, request.Err()), context.DeadlineExceeded) {
			t.Errorf("ended after %s with %v, want a time-out after 2m10s", took, request.Err())
		}
	})
}

func TestALoginThatHangsEndsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := WithTimeout(t.Context(), time.Second)
		defer cancel()
		defer Begin(ctx)()
		<-ctx.Done()
		if time.Since(start) != maxLoginWait || !errors.Is(ctx.Err(), context.DeadlineExceeded) || !errors.Is(Explain(ctx, ctx.Err()), ErrUnfinished) {
			t.Errorf("ended after %s with %v, caused by %v", time.Since(start), ctx.Err(), context.Cause(ctx))
		}
	})
}

func TestALoginCanBeCancelled(t *testing.T) {
	parent, interrupt := context.WithCancel(t.Context())
	ctx, cancel := WithTimeout(parent, time.Hour)
	defer cancel()
	defer Begin(ctx)()
	interrupt()
	if !errors.Is(ctx.Err(), context.Canceled) {
		t.Errorf("got %v, want a cancellation", ctx.Err())
	}
	<-ctx.Done()
}
