package watch

import (
	"maps"
	"slices"
	"time"

	"github.com/podcause/podcause/report"
)

// transfer moves objects between incidents, and works out which changes that comes to.
type transfer struct {
	*ledger
	// before holds the incidents that objects have left, as they were.
	before map[string]report.Incident
	// heirs holds, for each of those, an incident that one of its objects went to.
	heirs map[string]string
	// entered holds the objects whose verdict was accepted.
	entered map[report.Ref]bool
}

func (l *ledger) begin() *transfer {
	return &transfer{ledger: l, before: map[string]report.Incident{}, heirs: map[string]string{}, entered: map[report.Ref]bool{}}
}

// set replaces the verdict on an object. With no places, the object leaves the ledger.
func (t *transfer) set(ref report.Ref, places []place, via report.Ref) {
	old, ids := t.entries[ref], idsOf(places)
	if old == nil && len(places) == 0 {
		return
	}
	t.built = nil
	if old != nil {
		was := idsOf(old.places)
		gained := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(was, id) })
		for _, id := range slices.DeleteFunc(was, func(id string) bool { return slices.Contains(ids, id) }) {
			t.leave(ref, id, gained)
		}
		if delete(t.hosted[old.via], ref); !t.holds(old.via) {
			delete(t.hosted, old.via)
		}
		delete(t.entries, ref)
	}
	if len(places) == 0 {
		return
	}
	t.entries[ref], t.entered[ref] = &entry{places: places, via: via}, true
	if t.hosted[via] == nil {
		t.hosted[via] = map[report.Ref]bool{}
	}
	t.hosted[via][ref] = true
	for _, id := range ids {
		if t.open[id] == nil {
			t.open[id] = &account{members: map[report.Ref]bool{}}
		}
		t.open[id].members[ref] = true
	}
}

func (t *transfer) leave(ref report.Ref, id string, gained []string) {
	if _, noted := t.before[id]; !noted {
		t.before[id] = t.incident(id)
	}
	delete(t.open[id].members, ref)
	if len(gained) > 0 && (t.heirs[id] == "" || gained[0] < t.heirs[id]) {
		t.heirs[id] = gained[0]
	}
}

// commit takes the stories of a look's incidents, and closes those that nothing is left in.
func (t *transfer) commit(found []report.Incident, now time.Time) []report.Change {
	var opened []string
	for _, in := range found {
		a := t.open[in.ID]
		if a == nil {
			continue
		}
		if a.story.ID == "" {
			opened = append(opened, in.ID)
		} else if lead := a.story.Affected[0].Ref; !a.members[in.Affected[0].Ref] || a.members[lead] && !t.entered[lead] {
			continue
		}
		a.story = in
	}
	var changes []report.Change
	tell := func(event report.Event, in report.Incident, previous *report.Former) {
		changes = append(changes, report.Change{SchemaVersion: report.SchemaVersion, Event: event, Time: stamp(now), Incident: in, Previous: previous, Gaps: []report.Gap{}})
	}
	for _, in := range slices.SortedFunc(maps.Values(t.before), report.WorstFirst) {
		if len(t.open[in.ID].members) > 0 {
			continue
		}
		delete(t.open, in.ID)
		if heir := t.heirs[in.ID]; heir == "" {
			tell(report.Cleared, in, nil)
		} else {
			tell(report.Changed, t.incident(heir), &report.Former{ID: in.ID, Cause: in.Cause, Culprit: in.Culprit})
			opened = slices.DeleteFunc(opened, func(id string) bool { return id == heir })
		}
	}
	for _, id := range opened {
		tell(report.Opened, t.incident(id), nil)
	}
	return changes
}
