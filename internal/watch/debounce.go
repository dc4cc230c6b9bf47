package watch

import (
	"slices"
	"strings"
	"time"

	"github.com/podcause/podcause/report"
)

const undetermined report.Cause = "undetermined"

// A new verdict on an object that has one must last this long to be accepted.
const (
	changeAfter = 10 * time.Second
	// A crash-looping container can seem healthy until its next crash.
	recoverAfter = 30 * time.Second
	// A kubelet has no log to show for a while at each restart, and longer when it is busy.
	undeterminedAfter = 2 * time.Minute
)

func idsOf(memberships []membership) []string {
	var ids []string
	for _, p := range memberships {
		ids = append(ids, p.id)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func keyOf(memberships []membership) string { return strings.Join(idsOf(memberships), " ") }

// holdTime says how long a verdict must last to replace another.
func holdTime(was, is []membership) time.Duration {
	unexplained := func(p membership) bool { return p.affected.Cause == undetermined }
	kept := idsOf(is)
	lost := slices.DeleteFunc(slices.Clone(was), func(p membership) bool { return slices.Contains(kept, p.id) })
	switch {
	case len(lost) == 0:
		return 0
	case len(is) == 0 && was[0].affected.Restarts != nil && was[0].affected.Restarts.Count > 0:
		return recoverAfter
	case len(is) == 0:
		return changeAfter
	// A deletion never goes back a stage, so it cannot flicker.
	case is[0].affected.Deletion != nil && is[0].affected.Stage != was[0].affected.Stage:
		return 0
	case lost[0].affected.Restarts != nil && slices.ContainsFunc(is, unexplained) && !slices.ContainsFunc(lost, unexplained):
		return undeterminedAfter
	case !slices.ContainsFunc(is, unexplained) && !slices.ContainsFunc(lost, func(p membership) bool { return !unexplained(p) }):
		return 0
	}
	return changeAfter
}

// debounce picks the verdicts to accept now, and says when each pending one can be accepted.
func (t *incidentTracker) debounce(found map[report.Ref][]membership, v verdicts, now time.Time) (accepted []report.Ref, recheckAt map[report.Ref]time.Time) {
	type move struct{ from, to string }
	confirmed := map[move]bool{}
	pending := map[report.Ref]time.Time{}
	for ref, is := range found {
		e := t.entries[ref]
		if e == nil {
			accepted = append(accepted, ref)
			continue
		}
		wait := holdTime(e.memberships, is)
		if e.since.IsZero() || e.pending != keyOf(is) {
			e.pending, e.since = keyOf(is), now
		}
		switch due := e.since.Add(wait); {
		// A fault is not over just because a failing server did not show it.
		case wait > 0 && v.unreliable && v.diagnosed[e.via]:
			pending[ref] = now.Add(minResync)
		// A broken pod that is deleted is about to go, or to get stuck.
		case len(is) == 0 && v.deleting[ref] && e.memberships[0].affected.Deletion == nil && ref.Kind == "Pod":
			pending[ref] = now.Add(maxResync)
		case now.Before(due):
			pending[ref] = due
		default:
			accepted = append(accepted, ref)
			confirmed[move{keyOf(e.memberships), e.pending}] = len(is) > 0
		}
	}
	recheckAt = map[report.Ref]time.Time{}
	for ref, due := range pending {
		// Replicas go with the first of them, so that their incident changes once.
		e := t.entries[ref]
		if confirmed[move{keyOf(e.memberships), e.pending}] {
			accepted = append(accepted, ref)
		} else if earlier, ok := recheckAt[e.via]; !ok || due.Before(earlier) {
			recheckAt[e.via] = due
		}
	}
	return accepted, recheckAt
}
