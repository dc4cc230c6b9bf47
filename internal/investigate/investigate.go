// Package investigate is the one place that puts sources, rules and limits together.
// It opens a cluster or files as an Input, runs the rules, fetches what they asked for,
// and runs them again until they ask for nothing more. Every front end calls it.
package investigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/login"
	"github.com/podcause/podcause/report"
)

const (
	// DefaultTimeout is the default of --timeout.
	DefaultTimeout = time.Minute
	// defaultRounds lets the rules follow a few dependencies: each hop takes a
	// round for the log, the Service, its endpoints and their pods.
	defaultRounds = 16
	// NoRoundLimit suits files, which are finite. A snapshot also holds the effects of the live run's own limit.
	NoRoundLimit = math.MaxInt
)

// Request describes one investigation. Its time limit is the context's deadline.
type Request struct {
	Source evidence.Source
	Scope  evidence.Scope
	// Baseline also fetches what a saved snapshot holds for each affected pod.
	Baseline bool
	// Also, if set, is asked what else to fetch once the rules are done, until it
	// wants nothing more.
	Also func(*evidence.Snapshot) []evidence.Query
	// Rounds bounds the number of fetches. Zero means defaultRounds.
	Rounds int
	// Progress, if set, is given the queries of each fetch before it starts.
	Progress func([]evidence.Query)
}

// Result is a report and the evidence that it is a pure function of.
type Result struct {
	Report   *report.Report
	Snapshot *evidence.Snapshot
	// Interrupted is set when the context was cancelled before the end.
	Interrupted bool
}

// Run investigates. When time or rounds run out, the context is cancelled or
// the source is lost midway, it still returns what is known, with gaps. An error
// means that nothing could be read, or that a target does not exist.
func Run(ctx context.Context, req Request) (Result, error) {
	all := causes.All()
	rules := func(s *evidence.Snapshot) diagnose.Outcome { return diagnose.Run(s, all) }
	return run(ctx, req, rules, func(s *evidence.Snapshot) []evidence.Query { return diagnose.Baseline(s, all) })
}

// RunWithin prepares a request and runs it, both within timeout. The time spent
// logging in does not count, and zero is no limit. name is the source's, for the error.
func RunWithin(ctx context.Context, timeout time.Duration, name string, prepare func(context.Context) (Request, error)) (result Result, err error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = login.WithTimeout(ctx, timeout)
		defer cancel()
	}
	req, err := prepare(ctx)
	if err == nil {
		result, err = Run(ctx, req)
	}
	if timeout > 0 && ctx.Err() != nil && errors.Is(err, context.DeadlineExceeded) {
		err = login.Explain(ctx, fmt.Errorf("%s did not respond within %s; check the connection, or raise --timeout", name, timeout))
	}
	return result, err
}

func run(ctx context.Context, req Request, rules func(*evidence.Snapshot) diagnose.Outcome, baseline func(*evidence.Snapshot) []evidence.Query) (Result, error) {
	d := driver{Request: req, snapshot: evidence.NewSnapshot(req.Scope)}
	var outcome diagnose.Outcome
	err := d.fetchUntilDone(ctx, func(s *evidence.Snapshot) []evidence.Query {
		outcome = rules(s)
		return outcome.Missing
	})
	err = cmp.Or(err, outcome.Err)
	if err == nil && req.Also != nil {
		err = d.fetchUntilDone(ctx, req.Also)
	}
	if err == nil && req.Baseline {
		// The rules have all that they read, so this cannot change the report.
		err = d.fetchUntilDone(ctx, baseline)
	}
	if err != nil {
		return Result{}, err
	}
	return Result{Report: outcome.Report, Snapshot: d.snapshot, Interrupted: errors.Is(ctx.Err(), context.Canceled)}, nil
}

type driver struct {
	Request
	snapshot *evidence.Snapshot
	// lostReason is why the source can no longer be read.
	lostReason string
}

// fetchUntilDone answers whatever ask wants, until it wants nothing. Past a limit the
// answers are Unknown, and are kept like any other so that a replay sees them.
// Those may prompt fallback questions, but bring no new objects, so the loop ends.
func (d *driver) fetchUntilDone(ctx context.Context, ask func(*evidence.Snapshot) []evidence.Query) error {
	for round := 0; ; round++ {
		missing := ask(d.snapshot)
		if len(missing) == 0 {
			return nil
		}
		var answers map[evidence.Query]evidence.Answer
		why := evidence.OutOfRounds
		if round < cmp.Or(d.Rounds, defaultRounds) {
			var err error
			if answers, err = d.fetch(ctx, missing); err != nil {
				return err
			}
			why = cmp.Or(d.lostReason, stopReason(ctx))
		}
		d.snapshot.Add(answers)
		unanswered := map[evidence.Query]evidence.Answer{}
		for _, q := range missing {
			if _, answered := d.snapshot.Lookup(q); !answered {
				unanswered[q] = evidence.Answer{Why: why}
			}
		}
		d.snapshot.Add(unanswered)
	}
}

func (d *driver) fetch(ctx context.Context, queries []evidence.Query) (map[evidence.Query]evidence.Answer, error) {
	first := d.snapshot.Now.IsZero()
	var answers map[evidence.Query]evidence.Answer
	err := ctx.Err()
	if err == nil && d.lostReason == "" {
		if d.Progress != nil {
			d.Progress(queries)
		}
		answers, err = Await(ctx, func() (map[evidence.Query]evidence.Answer, error) { return d.Source.Fetch(ctx, queries) })
	}
	switch {
	case err == nil:
		if first {
			d.snapshot.Now = d.Source.Now()
		}
	case !first:
		d.lostReason = cmp.Or(d.lostReason, stopReason(ctx), err.Error())
	case ctx.Err() == nil:
		return nil, err
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, ctx.Err()
	}
	if d.snapshot.Now.IsZero() {
		// Stopped before the source could tell its own time.
		d.snapshot.Now = time.Now().UTC().Truncate(time.Second)
	}
	return answers, nil
}

func stopReason(ctx context.Context) string {
	switch err := ctx.Err(); {
	case err == nil:
		return ""
	case errors.Is(err, context.Canceled):
		return evidence.Interrupted
	}
	return evidence.TimedOut
}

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
