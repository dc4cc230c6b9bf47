package watch

import (
	"slices"
	"strings"
	"time"

	"github.com/podcause/podcause/report"
)

const undetermined report.Cause = "undetermined"

// A new verdict on an object that has one must last this long to be believed.
const (
	changeAfter = 10 * time.Second
	// A loop's container can pass for sound for the length of a run.
	recoverAfter = 30 * time.Second
	// A kubelet has no log to show for a while at each restart, and longer when it is busy.
	blurAfter = 2 * time.Minute
)

func idsOf(places []place) []string {
	var ids []string
	for _, p := range places {
		ids = append(ids, p.id)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func keyOf(places []place) string { return strings.Join(idsOf(places), " ") }

// patience says how long a verdict must last to replace another.
func patience(was, is []place) time.Duration {
	unexplained := func(p place) bool { return p.affected.Cause == undetermined }
	kept := idsOf(is)
	lost := slices.DeleteFunc(slices.Clone(was), func(p place) bool { return slices.Contains(kept, p.id) })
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
		return blurAfter
	case !slices.ContainsFunc(is, unexplained) && !slices.ContainsFunc(lost, func(p place) bool { return !unexplained(p) }):
		return 0
	}
	return changeAfter
}

// weigh picks the verdicts to accept now, and says when each doubted one can be.
func (l *ledger) weigh(found map[report.Ref][]place, v verdicts, now time.Time) (accepted []report.Ref, awaited map[report.Ref]time.Time) {
	type move struct{ from, to string }
	confirmed := map[move]bool{}
	doubted := map[report.Ref]time.Time{}
	for ref, is := range found {
		e := l.entries[ref]
		if e == nil {
			accepted = append(accepted, ref)
			continue
		}
		wait := patience(e.places, is)
		if e.since.IsZero() || e.doubted != keyOf(is) {
			e.doubted, e.since = keyOf(is), now
		}
		switch due := e.since.Add(wait); {
		// What a failing server did not show is not thereby over.
		case wait > 0 && v.shaky && v.about[e.via]:
			doubted[ref] = now.Add(soonestReview)
		// A broken pod that is deleted is about to go, or to get stuck.
		case len(is) == 0 && v.leaving[ref] && e.places[0].affected.Deletion == nil && ref.Kind == "Pod":
			doubted[ref] = now.Add(latestReview)
		case now.Before(due):
			doubted[ref] = due
		default:
			accepted = append(accepted, ref)
			confirmed[move{keyOf(e.places), e.doubted}] = len(is) > 0
		}
	}
	awaited = map[report.Ref]time.Time{}
	for ref, due := range doubted {
		// Replicas go with the first of them, so that their incident changes once.
		e := l.entries[ref]
		if confirmed[move{keyOf(e.places), e.doubted}] {
			accepted = append(accepted, ref)
		} else if earlier, ok := awaited[e.via]; !ok || due.Before(earlier) {
			awaited[e.via] = due
		}
	}
	return accepted, awaited
}
