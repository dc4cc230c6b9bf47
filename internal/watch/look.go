package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/login"
	"github.com/podcause/podcause/report"
)

// look is one investigation of some objects. All other evidence is read afresh, so
// that a verdict never rests on an old Lease and a new clock.
type look struct {
	// objects holds nil for one that has become sound.
	objects map[report.Ref]evidence.Object
	// budgets is the mirror's list, where it has one.
	budgets *evidence.Answer
	review  bool
	// mayOpen is set when an incident may come of it, whose snapshot needs the baseline.
	mayOpen bool
	began   time.Time

	result investigate.Result
	err    error
	// via is that of its verdicts.
	via map[report.Ref]report.Ref
}

func (w *Watcher) investigate(ctx context.Context, l *look) *look {
	if len(l.objects) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(l.objects)), func(o evidence.Object) bool { return o != nil }) {
		return l
	}
	if w.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = login.WithTimeout(ctx, w.Timeout)
		defer cancel()
	}
	source, err := w.Source(ctx)
	if err == nil {
		l.result, err = investigate.Run(ctx, investigate.Request{
			Source: narrowed{Source: source, objects: l.objects, budgets: l.budgets},
			Scope:  w.Scope, Baseline: w.Archive != nil && l.mayOpen,
		})
	}
	if l.err = err; err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		l.err = login.Explain(ctx, fmt.Errorf("the API server gave no answer within %s; check the connection, or raise --timeout", w.Timeout))
	}
	return l
}

// clock is the moment that the rules measured against.
func (l *look) clock() time.Time {
	if l.result.Snapshot != nil {
		return l.result.Snapshot.Now
	}
	return l.began
}

// narrowed is a source whose scans find only the given objects.
type narrowed struct {
	evidence.Source
	objects map[report.Ref]evidence.Object
	budgets *evidence.Answer
}

func (n narrowed) Fetch(ctx context.Context, queries []evidence.Query) (map[evidence.Query]evidence.Answer, error) {
	own := map[evidence.Query]evidence.Answer{}
	var rest []evidence.Query
	for _, q := range queries {
		switch {
		case q.Verb == evidence.Scan, q.Verb == evidence.Troubled, q.Type == evidence.Nodes.Type && q.Fields == evidence.Cordoned.Fields:
			own[q] = n.scan(q)
		case q.Verb == evidence.List && q.Type == evidence.Budgets.Type && n.budgets != nil:
			own[q] = *n.budgets
		default:
			rest = append(rest, q)
		}
	}
	answers, err := n.Source.Fetch(ctx, rest)
	maps.Copy(own, answers)
	return own, err
}

func (n narrowed) scan(q evidence.Query) evidence.Answer {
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
