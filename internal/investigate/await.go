package investigate

import (
	"context"
	"time"
)

// returnGrace is how long a call has, once its context ends, to return what it has.
const returnGrace = 500 * time.Millisecond

// Await returns what call returns, or abandons it soon after ctx ends. Some
// waits ignore a context: a credential plugin that hangs, or a silent pipe.
func Await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := call()
		done <- result{value, err}
	}()
	var r result
	select {
	case r = <-done:
	case <-ctx.Done():
		select {
		case r = <-done:
		case <-time.After(returnGrace):
			r.err = ctx.Err()
		}
	}
	return r.value, r.err
}
