package watch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/source/saved"
	"github.com/podcause/podcause/report"
)

// diagnosis is one investigation of some objects. All other evidence is read afresh, so
// that a verdict never compares an old Lease with a new clock.
type diagnosis struct {
	// objects holds nil for one that has become healthy.
	objects map[report.Ref]evidence.Object
	// budgets is the cache's list, where it has one.
	budgets *evidence.Answer
	resync  bool
	// mayOpen is set when an incident may come of it, whose snapshot needs the baseline.
	mayOpen bool
	began   time.Time

	result investigate.Result
	err    error
	// via is a copy of verdicts.via.
	via map[report.Ref]report.Ref
	// replay serves the snapshot to extract. It belongs to the goroutine of emit.
	replay *saved.Source
}

func (w *Watcher) investigate(ctx context.Context, d *diagnosis) *diagnosis {
	if len(d.objects) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(d.objects)), func(o evidence.Object) bool { return o != nil }) {
		return d
	}
	d.result, d.err = investigate.RunWithin(ctx, w.Timeout, "the API server", func(ctx context.Context) (investigate.Request, error) {
		source, err := w.Source(ctx)
		if err != nil {
			return investigate.Request{}, cmp.Or(ctx.Err(), err)
		}
		source = narrowedSource{Source: source, objects: d.objects, budgets: d.budgets}
		return investigate.Request{Source: source, Scope: w.Scope, Baseline: w.Archive != nil && d.mayOpen}, nil
	})
	return d
}

// clock is the moment that the rules measured against.
func (d *diagnosis) clock() time.Time {
	if d.result.Snapshot != nil {
		return d.result.Snapshot.Now
	}
	return d.began
}

// narrowedSource is a source whose scans find only the given objects.
type narrowedSource struct {
	evidence.Source
	objects map[report.Ref]evidence.Object
	budgets *evidence.Answer
}

func (n narrowedSource) Fetch(ctx context.Context, queries []evidence.Query) (map[evidence.Query]evidence.Answer, error) {
	own := map[evidence.Query]evidence.Answer{}
	var rest []evidence.Query
	for _, q := range queries {
		switch {
		case q.Verb == evidence.Scan, q.Verb == evidence.Troubled, q.Type == evidence.Nodes.Type && q.Fields == evidence.Cordoned.Fields:
			own[q] = n.scan(q)
		case q.Verb == evidence.List && q.Type == evidence.PDBs.Type && n.budgets != nil:
			own[q] = *n.budgets
		default:
			rest = append(rest, q)
		}
	}
	answers, err := n.Source.Fetch(ctx, rest)
	maps.Copy(own, answers)
	return own, err
}

func (n narrowedSource) scan(q evidence.Query) evidence.Answer {
	a := evidence.Answer{State: evidence.Present}
	for _, ref := range slices.SortedFunc(maps.Keys(n.objects), report.Ref.Compare) {
		if object := n.objects[ref]; object != nil && ref == q.Ref(ref.Namespace, ref.Name) {
			a.Objects = append(a.Objects, object)
		}
	}
	if q.Verb == evidence.Scan {
		a.Scanned = len(a.Objects)
	}
	return a
}
