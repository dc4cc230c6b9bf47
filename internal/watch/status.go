package watch

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/report"
)

// publish replaces the current report.
func (w *Watcher) publish() {
	gaps, failing := w.agenda.gaps()
	gaps = append(gaps, w.mirror.gaps()...)
	slices.SortFunc(gaps, report.CompareGaps)
	r := &report.Report{
		SchemaVersion: report.SchemaVersion,
		ObservedAt:    stamp(w.now()),
		Scanned:       report.Scanned{Pods: w.mirror.count(evidence.Pods.Type)},
		Complete:      w.caughtUp && w.following && !failing,
		Incidents:     w.ledger.incidents(),
		Gaps:          append([]report.Gap{}, slices.CompactFunc(gaps, func(a, b report.Gap) bool { return report.CompareGaps(a, b) == 0 })...),
	}
	if last := w.current.Load(); last != nil && !w.following {
		r.ObservedAt = last.ObservedAt
	}
	w.current.Store(r)
}

func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

// greeting tells a person that silence from now on means that nothing has changed.
func (w *Watcher) greeting() string {
	text := fmt.Sprintf("watching %s %s, with %s open",
		phrase.Count(w.mirror.count(evidence.Pods.Type), "pod"), where(w.Scope), phrase.Count(len(w.ledger.incidents()), "incident"))
	var unseen []string
	for _, gap := range w.mirror.gaps() {
		unseen = append(unseen, gap.What+" ("+gap.Why+")")
	}
	if len(unseen) > 0 {
		text += "; not seen: " + strings.Join(unseen, ", ")
	}
	return text
}
