package watch

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/podcause/podcause/report"
)

// ledger holds the open incidents. Looks see a few objects each, and an incident's ID
// follows from its cause and culprit, so what they find can be merged.
type ledger struct {
	entries map[report.Ref]*entry
	// hosted lists, for each watched object, the entries that were found through it.
	hosted map[report.Ref]map[report.Ref]bool
	open   map[string]*account
	// built is the last result of incidents, or nil after a change.
	built []report.Incident
}

// entry is the accepted verdict on one object.
type entry struct {
	places []place
	via    report.Ref
	// doubted is a different verdict, which has been seen at every look from since.
	doubted string
	since   time.Time
}

// place is an object's, or one container's, part in an incident.
type place struct {
	id       string
	severity report.Severity
	affected report.Affected
}

// account is an open incident. Its story is that of the latest look which saw its first object.
type account struct {
	story   report.Incident
	members map[report.Ref]bool
}

func newLedger() *ledger {
	return &ledger{entries: map[report.Ref]*entry{}, hosted: map[report.Ref]map[report.Ref]bool{}, open: map[string]*account{}}
}

// holds reports whether a watched object has led to an open incident.
func (l *ledger) holds(ref report.Ref) bool { return len(l.hosted[ref]) > 0 }

// steady reports whether it has, with no other verdict waiting to be confirmed.
func (l *ledger) steady(ref report.Ref) bool {
	for member := range l.hosted[ref] {
		if e := l.entries[member]; !e.since.IsZero() || e.places[0].affected.Cause == undetermined {
			return false
		}
	}
	return l.holds(ref)
}

// companions lists the watched objects that share an incident with the given ones.
func (l *ledger) companions(refs []report.Ref) []report.Ref {
	ids := map[string]bool{}
	for _, ref := range refs {
		for member := range l.hosted[ref] {
			for _, p := range l.entries[member].places {
				ids[p.id] = true
			}
		}
	}
	var out []report.Ref
	for id := range ids {
		out = append(out, l.hostsOf(id)...)
	}
	return out
}

func (l *ledger) hostsOf(id string) []report.Ref {
	var hosts []report.Ref
	for member := range l.open[id].members {
		hosts = append(hosts, l.entries[member].via)
	}
	return hosts
}

// forget removes what has gone. It also returns the objects whose incident has lost the one that its story tells of.
func (l *ledger) forget(gone []report.Ref, now time.Time) (changes []report.Change, unsettled []report.Ref) {
	t := l.begin()
	for _, ref := range gone {
		for member := range l.hosted[ref] {
			t.set(member, nil, report.Ref{})
		}
		t.set(ref, nil, report.Ref{})
	}
	changes = t.commit(nil, now)
	for id := range t.before {
		if a := l.open[id]; a != nil && !a.members[a.story.Affected[0].Ref] {
			unsettled = append(unsettled, l.hostsOf(id)...)
		}
	}
	return changes, unsettled
}

// enter takes in a look's verdicts. It also says when to look again to confirm those that it doubts.
func (l *ledger) enter(v verdicts, now time.Time) (changes []report.Change, awaited map[report.Ref]time.Time) {
	found := map[report.Ref][]place{}
	for _, in := range v.incidents {
		for _, a := range in.Affected {
			found[a.Ref] = append(found[a.Ref], place{in.ID, in.Severity, a})
		}
	}
	for ref := range v.about {
		for member := range l.hosted[ref] {
			found[member] = slices.Clip(found[member])
		}
	}
	accepted, awaited := l.weigh(found, v, now)
	t := l.begin()
	for _, ref := range accepted {
		t.set(ref, found[ref], v.via[ref])
	}
	return t.commit(v.incidents, now), awaited
}

// incidents lists the open ones, worst first. The result is shared, and never changed.
func (l *ledger) incidents() []report.Incident {
	if l.built == nil {
		l.built = make([]report.Incident, 0, len(l.open))
		for id := range l.open {
			l.built = append(l.built, l.incident(id))
		}
		slices.SortFunc(l.built, report.WorstFirst)
	}
	return l.built
}

func (l *ledger) incident(id string) report.Incident {
	a := l.open[id]
	order := map[report.Ref]int{}
	for i, told := range slices.Backward(a.story.Affected) {
		order[told.Ref] = i - len(a.story.Affected)
	}
	in := a.story
	in.Affected, in.Severity = nil, report.Info
	for _, ref := range slices.SortedFunc(maps.Keys(a.members), func(x, y report.Ref) int { return cmp.Or(order[x]-order[y], x.Compare(y)) }) {
		for _, p := range l.entries[ref].places {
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
