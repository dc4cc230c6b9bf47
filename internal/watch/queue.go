package watch

import (
	"cmp"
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
	// again after as long as it has been unchanged, within these bounds.
	minResync = 30 * time.Second
	maxResync = 5 * time.Minute
	// retryAfter follows a diagnosis that failed.
	retryAfter = 10 * time.Second
	// outageGrace is how long kubelets and controllers get to catch up after an outage.
	outageGrace = 15 * time.Second

	// maxObjects bounds the memory of one diagnosis.
	maxObjects = 2000
	// maxUrgent is how many urgent diagnoses run at once, so that a hung kubelet holds up no other.
	maxUrgent = 3
)

// workQueue decides when to diagnose each object. New trouble is urgent. Everything
// else waits for a resync, and resyncs run one at a time with a pause in between.
type workQueue struct {
	cache   *cache
	tracker *incidentTracker
	items   map[report.Ref]*item

	runningUrgent int
	resyncing     bool
	nextResync    time.Time
}

type item struct {
	// due is zero while a diagnosis is under way and nothing has changed since.
	due time.Time
	// urgent marks what cannot wait for a resync, and initial what existed when the watch began.
	urgent, initial      bool
	running              bool
	changed, diagnosedAt time.Time
	// last is what its latest diagnosis could not see.
	last *diagnosisGaps
}

// diagnosisGaps is what one diagnosis could not see, shared by its objects.
type diagnosisGaps struct {
	gaps   []report.Gap
	failed bool
}

func (it *item) dueBy(t time.Time) {
	if !t.IsZero() && (it.due.IsZero() || t.Before(it.due)) {
		it.due = t
	}
}

// requeueNow makes objects due.
func (q *workQueue) requeueNow(refs []report.Ref, now time.Time) {
	for _, ref := range refs {
		if it := q.items[ref]; it != nil {
			it.dueBy(now)
		}
	}
}

// postpone keeps an outage of the API server from being blamed on the pods that waited through it.
func (q *workQueue) postpone(now time.Time) {
	for ref, it := range q.items {
		object, _ := q.cache.find(ref)
		waited := object == nil || object.GetDeletionTimestamp() != nil || !it.urgent
		if waited && !it.due.IsZero() && it.due.Before(now.Add(outageGrace)) {
			it.due = now.Add(outageGrace)
		}
	}
}

// hasInitial reports whether an object that existed at the start has yet to be diagnosed.
func (q *workQueue) hasInitial() bool {
	for _, it := range q.items {
		if it.initial {
			return true
		}
	}
	return false
}

func (q *workQueue) plan(now time.Time) []*diagnosis {
	var urgent, resync []report.Ref
	for ref, it := range q.items {
		switch {
		case it.running || it.due.IsZero() || it.due.After(now):
		case it.urgent && !it.initial && !q.tracker.hasIncident(ref):
			urgent = append(urgent, ref)
		default:
			resync = append(resync, ref)
		}
	}
	var diagnoses []*diagnosis
	if len(urgent) > 0 && q.runningUrgent < maxUrgent {
		q.runningUrgent++
		diagnoses = append(diagnoses, q.begin(urgent, false, now))
	}
	if len(resync) > 0 && !q.resyncing && !now.Before(q.nextResync) {
		q.resyncing = true
		// An incident is resynced as a whole, so that its replicas share their samples and move together.
		resync = q.oldest(resync)
		diagnoses = append(diagnoses, q.begin(append(resync, q.tracker.inSameIncidents(resync)...), true, now))
	}
	return diagnoses
}

// oldest picks what has waited longest. Replicas have similar names, and so stay together.
func (q *workQueue) oldest(refs []report.Ref) []report.Ref {
	due := func(ref report.Ref) time.Time { return wholeSeconds(q.items[ref].due) }
	slices.SortFunc(refs, func(x, y report.Ref) int { return cmp.Or(due(x).Compare(due(y)), x.Compare(y)) })
	return slices.Clip(refs[:min(len(refs), maxObjects)])
}

func (q *workQueue) begin(refs []report.Ref, resync bool, now time.Time) *diagnosis {
	d := &diagnosis{resync: resync, began: now, objects: map[report.Ref]evidence.Object{}}
	if q.cache.staleReason(evidence.PDBs.Type) == "" {
		d.budgets = &evidence.Answer{State: evidence.Present, Objects: q.cache.kept(evidence.PDBs.Type)}
	}
	for _, ref := range refs {
		it := q.items[ref]
		if it == nil || it.running || len(d.objects) == maxObjects {
			continue
		}
		object, _ := q.cache.find(ref)
		if !q.stillMatters(object, now) {
			object = nil
		}
		d.objects[ref], d.mayOpen = object, d.mayOpen || !q.tracker.isStable(ref)
		it.running, it.due, it.urgent = true, time.Time{}, false
	}
	return d
}

// stillMatters is false for a pod whose restarts have aged, and for a node that no drain concerns.
func (q *workQueue) stillMatters(object evidence.Object, now time.Time) bool {
	switch o := object.(type) {
	case *corev1.Pod:
		return podstate.Suspect(o, now)
	case *corev1.Node:
		return o.Spec.Unschedulable && q.cache.mayBlockDrain()
	}
	return true
}

// finish schedules the next diagnosis of each object. recheckAt holds the times at which a verdict can be confirmed.
func (q *workQueue) finish(d *diagnosis, recheckAt map[report.Ref]time.Time, now time.Time) {
	seen := &diagnosisGaps{failed: d.err != nil}
	if seen.failed {
		seen.gaps = []report.Gap{{What: "the state of some objects", Why: d.err.Error()}}
	} else if d.result.Report != nil {
		seen.gaps = d.result.Report.Gaps
	}
	for ref, object := range d.objects {
		it := q.items[ref]
		if it == nil {
			continue
		}
		it.running, it.initial, it.diagnosedAt, it.last = false, false, now, seen
		if object == nil && it.due.IsZero() && !q.tracker.hasIncident(ref) {
			delete(q.items, ref)
			continue
		}
		it.dueBy(recheckAt[ref])
		it.dueBy(now.Add(min(max(now.Sub(it.changed), minResync), maxResync)))
		if seen.failed {
			it.dueBy(now.Add(retryAfter))
		} else if object != nil {
			// From the diagnosis's own clock, so that a deadline that passed meanwhile is not missed.
			next := diagnose.ScheduleOf(object, d.clock()).Next
			it.dueBy(next)
			it.urgent = it.urgent || it.due.Equal(next)
		}
	}
	if !d.resync {
		q.runningUrgent--
	} else if q.resyncing = false; !q.hasInitial() {
		q.nextResync = now.Add(min(2*now.Sub(d.began), minResync))
	}
}

// gaps lists what the latest diagnosis of each object could not see. failure is set if a whole diagnosis failed.
func (q *workQueue) gaps() (gaps []report.Gap, failure *report.Gap) {
	counted := map[*diagnosisGaps]bool{}
	for _, it := range q.items {
		if s := it.last; s != nil && !counted[s] {
			if counted[s], gaps = true, append(gaps, s.gaps...); s.failed {
				failure = &s.gaps[0]
			}
		}
	}
	return gaps, failure
}
