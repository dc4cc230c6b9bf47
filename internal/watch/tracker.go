package watch

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/podcause/podcause/internal/order"
	"github.com/podcause/podcause/report"
)

// incidentTracker holds the open incidents. A diagnosis sees a few objects, and an incident's ID
// follows from its cause and culprit, so results can be merged.
type incidentTracker struct {
	entries map[report.Ref]*objectVerdict
	// foundThrough lists, for each watched object, the entries that were found through it.
	foundThrough map[report.Ref]map[report.Ref]bool
	open         map[string]*openIncident
	// built is the last result of incidents, or nil after a change.
	built []report.Incident
}

// objectVerdict is the accepted verdict on one object.
type objectVerdict struct {
	memberships []membership
	via         report.Ref
	// pending is a different verdict, which every diagnosis has given from the time in since.
	pending string
	since   time.Time
}

// membership is an object's, or one container's, part in an incident.
type membership struct {
	id       string
	severity report.Severity
	affected report.Affected
}

// openIncident takes its text from the latest diagnosis that saw its first object.
type openIncident struct {
	latest  report.Incident
	members map[report.Ref]bool
}

func newIncidentTracker() *incidentTracker {
	return &incidentTracker{entries: map[report.Ref]*objectVerdict{}, foundThrough: map[report.Ref]map[report.Ref]bool{}, open: map[string]*openIncident{}}
}

// hasIncident reports whether a watched object has led to an open incident.
func (t *incidentTracker) hasIncident(ref report.Ref) bool { return len(t.foundThrough[ref]) > 0 }

// isStable reports whether a watched object has an incident with a known cause, and no pending verdict.
func (t *incidentTracker) isStable(ref report.Ref) bool {
	for member := range t.foundThrough[ref] {
		if e := t.entries[member]; !e.since.IsZero() || e.memberships[0].affected.Cause == undetermined {
			return false
		}
	}
	return t.hasIncident(ref)
}

// inSameIncidents lists the watched objects that share an incident with the given ones.
func (t *incidentTracker) inSameIncidents(refs []report.Ref) []report.Ref {
	ids := map[string]bool{}
	for _, ref := range refs {
		for member := range t.foundThrough[ref] {
			for _, p := range t.entries[member].memberships {
				ids[p.id] = true
			}
		}
	}
	var out []report.Ref
	for id := range ids {
		out = append(out, t.watchedIn(id)...)
	}
	return out
}

func (t *incidentTracker) watchedIn(id string) []report.Ref {
	var watched []report.Ref
	for member := range t.open[id].members {
		watched = append(watched, t.entries[member].via)
	}
	return watched
}

// forget removes what has gone. It also returns the objects whose incident has lost the object that its text describes.
func (t *incidentTracker) forget(gone []report.Ref, now time.Time) (changes []report.Change, needDiagnosis []report.Ref) {
	tx := t.begin()
	for _, ref := range gone {
		for member := range t.foundThrough[ref] {
			tx.set(member, nil, report.Ref{})
		}
		tx.set(ref, nil, report.Ref{})
	}
	changes = tx.commit(nil, now)
	for id := range tx.before {
		if a := t.open[id]; a != nil && !a.members[a.latest.Affected[0].Ref] {
			needDiagnosis = append(needDiagnosis, t.watchedIn(id)...)
		}
	}
	return changes, needDiagnosis
}

// record takes in a diagnosis's verdicts. It also says when to diagnose again to confirm the pending ones.
func (t *incidentTracker) record(v verdicts, now time.Time) (changes []report.Change, recheckAt map[report.Ref]time.Time) {
	found := map[report.Ref][]membership{}
	for _, in := range v.incidents {
		for _, a := range in.Affected {
			found[a.Ref] = append(found[a.Ref], membership{in.ID, in.Severity, a})
		}
	}
	for ref := range v.diagnosed {
		for member := range t.foundThrough[ref] {
			found[member] = slices.Clip(found[member])
		}
	}
	accepted, recheckAt := t.debounce(found, v, now)
	tx := t.begin()
	for _, ref := range accepted {
		tx.set(ref, found[ref], v.via[ref])
	}
	return tx.commit(v.incidents, now), recheckAt
}

// incidents lists the open ones, worst first. The result is shared, and never changed.
func (t *incidentTracker) incidents() []report.Incident {
	if t.built == nil {
		t.built = make([]report.Incident, 0, len(t.open))
		for id := range t.open {
			t.built = append(t.built, t.incident(id))
		}
		slices.SortFunc(t.built, order.Incidents)
	}
	return t.built
}

func (t *incidentTracker) incident(id string) report.Incident {
	a := t.open[id]
	position := map[report.Ref]int{}
	for i, told := range slices.Backward(a.latest.Affected) {
		position[told.Ref] = i - len(a.latest.Affected)
	}
	in := a.latest
	in.Affected, in.Severity = nil, report.Info
	for _, ref := range slices.SortedFunc(maps.Keys(a.members), func(x, y report.Ref) int { return cmp.Or(position[x]-position[y], x.Compare(y)) }) {
		for _, p := range t.entries[ref].memberships {
			if p.id != id {
				continue
			}
			in.Affected = append(in.Affected, p.affected)
			if p.severity.Rank() > in.Severity.Rank() {
				in.Severity = p.severity
			}
		}
	}
	return in
}
