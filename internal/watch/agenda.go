package watch

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

const (
	// Logs, Leases and a kubelet's state have no informer, so an object in trouble is read
	// again after as long as it has stood unchanged, within these bounds.
	soonestReview = 30 * time.Second
	latestReview  = 5 * time.Minute
	// retryAfter follows a look that failed.
	retryAfter = 10 * time.Second
	// recovery is how long kubelets and controllers get to catch up after an outage.
	recovery = 15 * time.Second

	// mostObjects bounds the memory of one look.
	mostObjects = 2000
	// mostPrompt is how many looks at new trouble run at once, so that a hung kubelet holds up no other.
	mostPrompt = 3
)

// agenda decides when to look at what. New trouble is looked at promptly. The rest
// waits its turn for reviews, which run one at a time with a rest in between.
type agenda struct {
	mirror *mirror
	ledger *ledger
	items  map[report.Ref]*item

	prompt     int
	reviewing  bool
	restsUntil time.Time
}

type item struct {
	// due is zero while a look is under way and nothing has changed since.
	due time.Time
	// fresh marks what cannot wait for a review, and standing what was there at the start.
	fresh, standing bool
	busy            bool
	changed, looked time.Time
	// last is what its latest look could not see.
	last *sight
}

// sight is shared by the objects of one look.
type sight struct {
	gaps   []report.Gap
	failed bool
}

func newAgenda(m *mirror, l *ledger) *agenda {
	return &agenda{mirror: m, ledger: l, items: map[report.Ref]*item{}}
}

func (it *item) by(t time.Time) {
	if !t.IsZero() && (it.due.IsZero() || t.Before(it.due)) {
		it.due = t
	}
}

// hasten makes objects due.
func (a *agenda) hasten(refs []report.Ref, now time.Time) {
	for _, ref := range refs {
		if it := a.items[ref]; it != nil {
			it.by(now)
		}
	}
}

// postpone keeps an outage of the API server from being blamed on the pods that waited through it.
func (a *agenda) postpone(now time.Time) {
	for ref, it := range a.items {
		object, _ := a.mirror.find(ref)
		waited := object == nil || object.GetDeletionTimestamp() != nil || !it.fresh
		if waited && !it.due.IsZero() && it.due.Before(now.Add(recovery)) {
			it.due = now.Add(recovery)
		}
	}
}

// backlog reports whether something that stood at the start has yet to be looked at.
func (a *agenda) backlog() bool {
	for _, it := range a.items {
		if it.standing {
			return true
		}
	}
	return false
}

func (a *agenda) plan(now time.Time) []*look {
	var prompt, review []report.Ref
	for ref, it := range a.items {
		switch {
		case it.busy || it.due.IsZero() || it.due.After(now):
		case it.fresh && !it.standing && !a.ledger.holds(ref):
			prompt = append(prompt, ref)
		default:
			review = append(review, ref)
		}
	}
	var looks []*look
	if len(prompt) > 0 && a.prompt < mostPrompt {
		a.prompt++
		looks = append(looks, a.begin(prompt, false, now))
	}
	if len(review) > 0 && !a.reviewing && !now.Before(a.restsUntil) {
		a.reviewing = true
		// An incident is reviewed whole, so that its replicas share their samples and move together.
		review = a.oldest(review)
		looks = append(looks, a.begin(append(review, a.ledger.companions(review)...), true, now))
	}
	return looks
}

// oldest picks what has waited longest. Replicas have like names, and so stay together.
func (a *agenda) oldest(refs []report.Ref) []report.Ref {
	slices.SortFunc(refs, func(x, y report.Ref) int {
		if order := stamp(a.items[x].due).Compare(stamp(a.items[y].due)); order != 0 {
			return order
		}
		return x.Compare(y)
	})
	return slices.Clip(refs[:min(len(refs), mostObjects)])
}

func (a *agenda) begin(refs []report.Ref, review bool, now time.Time) *look {
	l := &look{review: review, began: now, objects: map[report.Ref]evidence.Object{}}
	if a.mirror.trouble(evidence.Budgets.Type) == "" {
		l.budgets = &evidence.Answer{State: evidence.Present, Objects: a.mirror.kept(evidence.Budgets.Type)}
	}
	for _, ref := range refs {
		it := a.items[ref]
		if it == nil || it.busy || len(l.objects) == mostObjects {
			continue
		}
		object, _ := a.mirror.find(ref)
		if !a.stillMatters(object, now) {
			object = nil
		}
		l.objects[ref], l.mayOpen = object, l.mayOpen || !a.ledger.steady(ref)
		it.busy, it.due, it.fresh = true, time.Time{}, false
	}
	return l
}

// stillMatters is false for a pod whose restarts have aged, and for a node that no drain concerns.
func (a *agenda) stillMatters(object evidence.Object, now time.Time) bool {
	switch o := object.(type) {
	case *corev1.Pod:
		return podstate.Suspect(o, now)
	case *corev1.Node:
		return o.Spec.Unschedulable && a.mirror.mayBlockDrain()
	}
	return true
}

// finish sets the next look at each object. awaited holds the times at which a verdict can be confirmed.
func (a *agenda) finish(l *look, awaited map[report.Ref]time.Time, now time.Time) {
	seen := &sight{failed: l.err != nil}
	if seen.failed {
		seen.gaps = []report.Gap{{What: "the state of some objects", Why: l.err.Error()}}
	} else if l.result.Report != nil {
		seen.gaps = l.result.Report.Gaps
	}
	for ref, object := range l.objects {
		it := a.items[ref]
		if it == nil {
			continue
		}
		it.busy, it.standing, it.looked, it.last = false, false, now, seen
		if object == nil && it.due.IsZero() && !a.ledger.holds(ref) {
			delete(a.items, ref)
			continue
		}
		it.by(awaited[ref])
		it.by(now.Add(min(max(now.Sub(it.changed), soonestReview), latestReview)))
		if seen.failed {
			it.by(now.Add(retryAfter))
		} else if object != nil {
			// From the look's own clock, so that a deadline that passed meanwhile is not missed.
			next := diagnose.OutlookOf(object, l.clock()).Next
			it.by(next)
			it.fresh = it.fresh || it.due.Equal(next)
		}
	}
	if !l.review {
		a.prompt--
	} else if a.reviewing = false; !a.backlog() {
		a.restsUntil = now.Add(min(2*now.Sub(l.began), soonestReview))
	}
}

// gaps lists what the latest look at each object could not see. failure is that of one which failed whole.
func (a *agenda) gaps() (gaps []report.Gap, failure *report.Gap) {
	sights := map[*sight]bool{}
	for _, it := range a.items {
		if s := it.last; s != nil && !sights[s] {
			if sights[s], gaps = true, append(gaps, s.gaps...); s.failed {
				failure = &s.gaps[0]
			}
		}
	}
	return gaps, failure
}
