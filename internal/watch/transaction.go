package watch

import (
	"maps"
	"slices"
	"time"

	"github.com/podcause/podcause/internal/order"
	"github.com/podcause/podcause/report"
)

// transaction moves objects between incidents, and works out which changes that comes to.
type transaction struct {
	*incidentTracker
	// before holds the incidents that objects have left, as they were.
	before map[string]report.Incident
	// successors holds, for each of those, an incident that one of its objects went to.
	successors map[string]string
	// entered holds the objects whose verdict was accepted.
	entered map[report.Ref]bool
}

func (t *incidentTracker) begin() *transaction {
	return &transaction{incidentTracker: t, before: map[string]report.Incident{}, successors: map[string]string{}, entered: map[report.Ref]bool{}}
}

// set replaces the verdict on an object. With no memberships, the object leaves the tracker.
func (t *transaction) set(ref report.Ref, memberships []membership, via report.Ref) {
	old, ids := t.entries[ref], idsOf(memberships)
	if old == nil && len(memberships) == 0 {
		return
	}
	t.built = nil
	if old != nil {
		was := idsOf(old.memberships)
		gained := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(was, id) })
		for _, id := range slices.DeleteFunc(was, func(id string) bool { return slices.Contains(ids, id) }) {
			t.leave(ref, id, gained)
		}
		if delete(t.foundThrough[old.via], ref); !t.hasIncident(old.via) {
			delete(t.foundThrough, old.via)
		}
		delete(t.entries, ref)
	}
	if len(memberships) == 0 {
		return
	}
	t.entries[ref], t.entered[ref] = &objectVerdict{memberships: memberships, via: via}, true
	if t.foundThrough[via] == nil {
		t.foundThrough[via] = map[report.Ref]bool{}
	}
	t.foundThrough[via][ref] = true
	for _, id := range ids {
		if t.open[id] == nil {
			t.open[id] = &openIncident{members: map[report.Ref]bool{}}
		}
		t.open[id].members[ref] = true
	}
}

func (t *transaction) leave(ref report.Ref, id string, gained []string) {
	if _, noted := t.before[id]; !noted {
		t.before[id] = t.incident(id)
	}
	delete(t.open[id].members, ref)
	if len(gained) > 0 && (t.successors[id] == "" || gained[0] < t.successors[id]) {
		t.successors[id] = gained[0]
	}
}

// commit takes the text of the incidents that were found, and closes those that have no member left.
func (t *transaction) commit(found []report.Incident, now time.Time) []report.Change {
	var opened []string
	for _, in := range found {
		a := t.open[in.ID]
		if a == nil {
			continue
		}
		if a.latest.ID == "" {
			opened = append(opened, in.ID)
		} else if lead := a.latest.Affected[0].Ref; !a.members[in.Affected[0].Ref] || a.members[lead] && !t.entered[lead] {
			continue
		}
		a.latest = in
	}
	var changes []report.Change
	add := func(event report.Event, in report.Incident, previous *report.PreviousIncident) {
		changes = append(changes, report.Change{SchemaVersion: report.SchemaVersion, Event: event, Time: wholeSeconds(now), Incident: in, Previous: previous, Gaps: []report.Gap{}})
	}
	for _, in := range slices.SortedFunc(maps.Values(t.before), order.Incidents) {
		if len(t.open[in.ID].members) > 0 {
			continue
		}
		delete(t.open, in.ID)
		if successor := t.successors[in.ID]; successor == "" {
			add(report.Cleared, in, nil)
		} else {
			add(report.Changed, t.incident(successor), &report.PreviousIncident{ID: in.ID, Cause: in.Cause, Culprit: in.Culprit})
			opened = slices.DeleteFunc(opened, func(id string) bool { return id == successor })
		}
	}
	for _, id := range opened {
		add(report.Opened, t.incident(id), nil)
	}
	return changes
}
