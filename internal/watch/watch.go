// Package watch keeps a cluster's incidents current, and tells when they open,
// change cause and clear.
//
// Informers keep a mirror of the objects that may be in trouble (mirror.go). An
// agenda says when each is worth a look (agenda.go). A look is the ordinary
// investigation, narrowed to those objects (look.go), and a ledger steadies its
// verdicts and merges them with those of earlier looks (ledger.go).
package watch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/report"
)

// tick is how often the agenda is consulted. Changes within one share a look.
const tick = 250 * time.Millisecond

// Options describe a watch.
type Options struct {
	// Scope has no targets.
	Scope    evidence.Scope
	Informer evidence.Informer
	// Source returns a new source for each investigation, which has made contact.
	Source func(context.Context) (evidence.Source, error)
	// Timeout bounds one investigation. Zero is no limit.
	Timeout time.Duration
	// Archive, if set, keeps the evidence of each incident.
	Archive *Archive
	// Tell is given each change in order. An error ends the watch.
	Tell func(report.Change) error
	// Notice is told of the watch's own state, in a line for a person.
	Notice func(string)
}

// Watcher follows one scope. All but current belongs to the goroutine of Run.
type Watcher struct {
	Options
	mirror *mirror
	agenda *agenda
	ledger *ledger
	// skew is how far the server's clock is ahead.
	skew time.Duration
	// begun is set once pods have been followed, and caughtUp once all that stood at the start has had a look.
	begun, caughtUp bool
	// following is whether the pods' informer was connected at the last tick, and complained whether its loss was told.
	following, complained bool
	// blind is set while anything else keeps the report from being current.
	blind   bool
	current atomic.Pointer[publication]
}

// New returns a watcher whose report is empty and incomplete.
func New(o Options) *Watcher {
	w := &Watcher{Options: o, mirror: newMirror(o.Scope), ledger: newLedger()}
	w.agenda = newAgenda(w.mirror, w.ledger)
	w.publish()
	return w
}

func (w *Watcher) now() time.Time { return time.Now().Add(w.skew) }

// Run watches until ctx ends. It gives up only if it cannot begin, or cannot tell of a change.
func (w *Watcher) Run(ctx context.Context) error {
	var work sync.WaitGroup
	defer work.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	// The first look is at nothing. It fails as a diagnosis would, on a server that is not there or a mistyped namespace.
	if first := w.investigate(ctx, &look{}); first.err != nil {
		return first.err
	}
	news, looks, batches := make(chan evidence.News, 256), make(chan *look), make(chan batch, 256)
	for _, interest := range interestsOf(w.Scope) {
		work.Go(func() { w.Informer.Inform(ctx, interest, func(n evidence.News) { send(ctx, news, n) }) })
	}
	work.Go(func() {
		// A write to a full pipe ignores ctx.
		_, err := investigate.Await(ctx, func() (struct{}, error) { return struct{}{}, w.announce(ctx, batches) })
		stop(err)
	})

	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		var b batch
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case n := <-news:
			if err := w.refusal(n); err != nil {
				return err
			}
			b.changes = w.hear(n)
		case done := <-looks:
			b = batch{changes: w.conclude(done), look: done}
		case <-ticker.C:
			if b = w.takeStock(); w.following {
				for _, l := range w.agenda.plan(w.now()) {
					work.Go(func() { send(ctx, looks, w.investigate(ctx, l)) })
				}
			}
			w.publish()
		}
		if len(b.changes)+len(b.notices) > 0 {
			w.publish()
			send(ctx, batches, b)
		}
	}
}

func send[T any](ctx context.Context, to chan<- T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}

func where(scope evidence.Scope) string {
	if scope.AllNamespaces {
		return "in all namespaces"
	}
	return "in " + scope.Namespace
}

// refusal is the error for a user who was never let in. Later on, it may be a passing fault of the server.
func (w *Watcher) refusal(n evidence.News) error {
	switch {
	case w.begun || n.Type != evidence.Pods.Type:
	case n.Why == evidence.Forbidden:
		return fmt.Errorf("forbidden: you may not list and watch pods %s; choose a namespace where you may, or see `kubectl podcause rbac`", where(w.Scope))
	case n.Why == evidence.Rejected:
		return errors.New("the API server rejected the credentials (401), which may have expired; log in again")
	}
	return nil
}

// hear takes in news. An object that has gone needs no look to be cleared.
func (w *Watcher) hear(n evidence.News) []report.Change {
	if n.Happening == evidence.Following {
		w.skew = time.Until(n.ServerTime)
	}
	var gone []report.Ref
	for _, u := range w.mirror.apply(n, w.now()) {
		w.agenda.note(u, n.Happening == evidence.Listed && !w.caughtUp, w.now())
		if u.gone() {
			gone = append(gone, u.ref)
		}
	}
	changes, unsettled := w.ledger.forget(gone, w.now())
	w.agenda.hasten(unsettled, w.now())
	return changes
}

func (w *Watcher) conclude(l *look) []report.Change {
	if l.err != nil {
		w.agenda.finish(l, nil, w.now())
		return nil
	}
	found := l.verdicts(w.mirror)
	l.via = found.via
	changes, awaited := w.ledger.enter(found, w.now())
	w.agenda.finish(l, awaited, w.now())
	for i, change := range changes {
		if change.Event != report.Cleared {
			changes[i].Gaps = found.gapsOf(&change.Incident)
		}
	}
	return changes
}
