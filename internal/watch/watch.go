// Package watch keeps a cluster's incidents current, and reports when they open,
// change cause and clear.
//
// Informers keep a cache of the objects that may be in trouble (cache.go). A work
// queue decides when to diagnose each (queue.go). A diagnosis is the ordinary one,
// narrowed to those objects (diagnosis.go). A tracker debounces its verdicts and
// merges them with earlier ones (tracker.go).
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

// tick is how often the queue is checked. Changes within one share a diagnosis.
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
	// OnChange is given each change in order. An error ends the watch.
	OnChange func(report.Change) error
	// OnNotice is given the watch's own state, in a line for a person.
	OnNotice func(string)
}

// Watcher follows one scope. All but current belongs to the goroutine of Run.
type Watcher struct {
	Options
	cache   *cache
	queue   *workQueue
	tracker *incidentTracker
	// skew is how far the server's clock is ahead.
	skew time.Duration
	// started is set once pods have been watched, and synced once all the initial objects have been diagnosed.
	started, synced bool
	// connected is whether the pods' informer was connected at the last tick, and lossReported whether its loss was printed.
	connected, lossReported bool
	// stale is set while anything else keeps the report from being current.
	stale   bool
	current atomic.Pointer[publishedReport]
}

// New returns a watcher whose report is empty and incomplete.
func New(o Options) *Watcher {
	w := &Watcher{Options: o, cache: newCache(o.Scope), tracker: newIncidentTracker()}
	w.queue = &workQueue{cache: w.cache, tracker: w.tracker, items: map[report.Ref]*item{}}
	w.publish()
	return w
}

func (w *Watcher) now() time.Time { return time.Now().Add(w.skew) }

// Run watches until ctx ends. It gives up only if it cannot begin, or cannot deliver a change.
func (w *Watcher) Run(ctx context.Context) error {
	var work sync.WaitGroup
	defer work.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	// A first diagnosis, of no objects, fails early on an unreachable server or a mistyped namespace.
	if first := w.investigate(ctx, &diagnosis{}); first.err != nil {
		return first.err
	}
	events, diagnoses, batches := make(chan evidence.WatchEvent, 256), make(chan *diagnosis), make(chan batch, 256)
	for _, spec := range watchSpecs(w.Scope) {
		work.Go(func() { w.Informer.Inform(ctx, spec, func(event evidence.WatchEvent) { send(ctx, events, event) }) })
	}
	work.Go(func() {
		// A write to a full pipe ignores ctx.
		_, err := investigate.Await(ctx, func() (struct{}, error) { return struct{}{}, w.emit(ctx, batches) })
		stop(err)
	})

	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		var b batch
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case event := <-events:
			if err := w.accessError(event); err != nil {
				return err
			}
			b.changes = w.handleEvent(event)
		case done := <-diagnoses:
			b = batch{changes: w.handleDiagnosis(done), diagnosis: done}
		case <-ticker.C:
			if b = w.updateStatus(); w.connected {
				for _, d := range w.queue.plan(w.now()) {
					work.Go(func() { send(ctx, diagnoses, w.investigate(ctx, d)) })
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

// accessError ends a watch that has never had access to pods. After the start, a refusal may be a passing fault of the server.
func (w *Watcher) accessError(event evidence.WatchEvent) error {
	switch {
	case w.started || event.Type != evidence.Pods.Type:
	case event.Why == evidence.Forbidden:
		return fmt.Errorf("forbidden: you are not allowed to list and watch pods %s; choose another namespace with -n, or see `kubectl podcause rbac`", where(w.Scope))
	case event.Why == evidence.Rejected:
		return errors.New("the API server rejected the credentials (401), which may have expired; log in again")
	}
	return nil
}

// handleEvent updates the cache and the queue. A deleted object is cleared without a diagnosis.
func (w *Watcher) handleEvent(event evidence.WatchEvent) []report.Change {
	if event.EventType == evidence.Connected {
		w.skew = time.Until(event.ServerTime)
	}
	var gone []report.Ref
	for _, u := range w.cache.apply(event, w.now()) {
		w.queue.enqueue(u, event.EventType == evidence.Listed && !w.synced, w.now())
		if u.gone() {
			gone = append(gone, u.ref)
		}
	}
	changes, needDiagnosis := w.tracker.forget(gone, w.now())
	w.queue.requeueNow(needDiagnosis, w.now())
	return changes
}

func (w *Watcher) handleDiagnosis(d *diagnosis) []report.Change {
	if d.err != nil {
		w.queue.finish(d, nil, w.now())
		return nil
	}
	found := d.verdicts(w.cache)
	d.via = found.via
	changes, recheckAt := w.tracker.record(found, w.now())
	w.queue.finish(d, recheckAt, w.now())
	for i, change := range changes {
		if change.Event != report.Cleared {
			changes[i].Gaps = found.gapsOf(&change.Incident)
		}
	}
	return changes
}

// batch is what one diagnosis, one watch event or one tick has to report.
type batch struct {
	changes   []report.Change
	diagnosis *diagnosis
	notices   []string
}

// emit saves the snapshot before it delivers the change, so that a reader finds the file that a change names.
func (w *Watcher) emit(ctx context.Context, batches <-chan batch) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case b := <-batches:
			for _, change := range b.changes {
				if w.Archive != nil && change.Event != report.Cleared {
					var err error
					if change.Snapshot, err = w.Archive.keep(change, b.diagnosis.extract(ctx, &change.Incident)); err != nil {
						w.OnNotice(err.Error())
					}
				}
				if err := w.OnChange(change); err != nil {
					return err
				}
			}
			for _, notice := range b.notices {
				w.OnNotice(notice)
			}
		}
	}
}
