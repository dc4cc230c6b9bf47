// Package investigate runs the rules, fetches what they asked for, and runs
// them again until they ask for nothing more. Every front end calls it.
package investigate

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

const (
	// DefaultRounds lets the rules follow a few dependencies: each hop takes a
	// round for the log, the Service, its endpoints and their pods.
	DefaultRounds = 16
	// OutOfRounds is the reason given for what the last round left unanswered.
	OutOfRounds = "too many steps away"
)

// ErrNoAnswer means that time ran out before the source had answered anything.
var ErrNoAnswer = errors.New("no answer in time")

// Request describes one investigation. Its time limit is the context's deadline.
type Request struct {
	Source evidence.Source
	Scope  evidence.Scope
	// Baseline also fetches what a saved snapshot holds for each affected pod.
	Baseline bool
	// Also, if set, is asked what else to fetch once the rules are done, until it
	// wants nothing more.
	Also func(*evidence.Snapshot) []evidence.Query
	// Rounds bounds the number of fetches. Zero means DefaultRounds.
	Rounds int
	// Progress, if set, is called before each fetch.
	Progress func(Progress)
}

// Progress describes the fetch that is about to start.
type Progress struct {
	// Round counts from 1.
	Round   int
	Queries []evidence.Query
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
	return run(ctx, req, diagnose.Run, diagnose.Baseline)
}

func run(ctx context.Context, req Request, rules func(*evidence.Snapshot) diagnose.Outcome, baseline func(*evidence.Snapshot) []evidence.Query) (Result, error) {
	d := driver{Request: req, snapshot: evidence.NewSnapshot(req.Scope)}
	var outcome diagnose.Outcome
	err := d.fetchUntilDone(ctx, func(s *evidence.Snapshot) []evidence.Query {
		outcome = rules(s)
		return outcome.Missing
	})
	if err = cmp.Or(err, outcome.Err); err != nil {
		return Result{}, err
	}
	if req.Also != nil {
		if err := d.fetchUntilDone(ctx, req.Also); err != nil {
			return Result{}, err
		}
	}
	if req.Baseline {
		// The rules have all that they read, so this cannot change the report.
		if err := d.fetchUntilDone(ctx, baseline); err != nil {
			return Result{}, err
		}
	}
	return Result{Report: outcome.Report, Snapshot: d.snapshot, Interrupted: errors.Is(ctx.Err(), context.Canceled)}, nil
}

type driver struct {
	Request
	snapshot *evidence.Snapshot
	fetches  int
	// lostReason is why the source can no longer be read.
	lostReason string
}

// fetchUntilDone answers whatever ask wants, until it wants nothing. Past a budget the
// answers are Unknown, and are kept like any other so that a replay sees them.
// Those may prompt fallback questions, but bring no new objects, so the loop ends.
func (d *driver) fetchUntilDone(ctx context.Context, ask func(*evidence.Snapshot) []evidence.Query) error {
	for round := 0; ; round++ {
		missing := ask(d.snapshot)
		if len(missing) == 0 {
			return nil
		}
		var answers map[evidence.Query]evidence.Answer
		why := OutOfRounds
		if round < cmp.Or(d.Rounds, DefaultRounds) {
			var err error
			if answers, err = d.fetch(ctx, missing); err != nil {
				return err
			}
			why = cmp.Or(d.lostReason, stopReason(ctx))
		}
		d.snapshot.Add(answers)
		d.markUnknown(missing, why)
	}
}

func (d *driver) fetch(ctx context.Context, queries []evidence.Query) (map[evidence.Query]evidence.Answer, error) {
	first := d.snapshot.Now.IsZero()
	var answers map[evidence.Query]evidence.Answer
	err := ctx.Err()
	if err == nil && d.lostReason == "" {
		d.fetches++
		if d.Progress != nil {
			d.Progress(Progress{Round: d.fetches, Queries: queries})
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
		return nil, ErrNoAnswer
	}
	if d.snapshot.Now.IsZero() {
		// Stopped before the source could tell its own time.
		d.snapshot.Now = time.Now().UTC().Truncate(time.Second)
	}
	return answers, nil
}

func (d *driver) markUnknown(queries []evidence.Query, why string) {
	unanswered := map[evidence.Query]evidence.Answer{}
	for _, q := range queries {
		if _, answered := d.snapshot.Lookup(q); !answered {
			unanswered[q] = evidence.Answer{Why: why}
		}
	}
	d.snapshot.Add(unanswered)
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
