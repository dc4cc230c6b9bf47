package watch

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// publication is a report, and when it was made by the local clock.
type publication struct {
	*report.Report
	at time.Time
}

// Report returns the incidents that are open. It is safe to call at any time, and the result must not be changed.
func (w *Watcher) Report() *report.Report {
	last := w.current.Load()
	if !last.Complete || time.Since(last.at) < soonestReview {
		return last.Report
	}
	stalled := *last.Report
	stalled.Complete, stalled.Gaps = false, append(slices.Clip(last.Gaps), report.Gap{What: "recent changes", Why: "nothing reads the watch's output"})
	return &stalled
}

// takeStock notes whether the mirror is current, and returns what there is to say of that.
func (w *Watcher) takeStock() (b batch) {
	why := w.mirror.trouble(evidence.Pods.Type)
	switch {
	case why != "" && why != connecting && !w.complained:
		w.complained = true
		b.notices = append(b.notices, "not following pods ("+why+"); incidents stay open until it can")
	case why == "" && w.complained:
		w.complained = false
		b.notices = append(b.notices, "following pods again")
		w.agenda.postpone(w.now())
	}
	w.following = why == ""
	w.begun = w.begun || w.following
	if w.following && !w.caughtUp && w.mirror.answered() && !w.agenda.backlog() {
		w.caughtUp = true
		b.notices = append(b.notices, w.greeting())
	}
	_, failure := w.agenda.gaps()
	if gap, stale := w.mirror.stale(w.now()); stale {
		failure = &gap
	}
	if blind := failure != nil; w.following && blind != w.blind {
		w.blind = blind
		if blind {
			b.notices = append(b.notices, "the report is not current; not seen: "+failure.What+" ("+failure.Why+")")
		} else {
			b.notices = append(b.notices, "the report is current again")
		}
	}
	return b
}

// publish replaces the current report.
func (w *Watcher) publish() {
	gaps, _ := w.agenda.gaps()
	gaps = append(gaps, w.mirror.gaps()...)
	slices.SortFunc(gaps, report.CompareGaps)
	r := &report.Report{
		SchemaVersion: report.SchemaVersion,
		ObservedAt:    stamp(w.now()),
		Scanned:       report.Scanned{Pods: w.mirror.count(evidence.Pods.Type)},
		Complete:      w.caughtUp && w.following && !w.blind,
		Incidents:     w.ledger.incidents(),
		Gaps:          append([]report.Gap{}, slices.CompactFunc(gaps, func(a, b report.Gap) bool { return report.CompareGaps(a, b) == 0 })...),
	}
	if len(r.Incidents) == 0 {
		r.NotReady = w.notReady()
	}
	if last := w.current.Load(); last != nil && !w.following {
		r.ObservedAt = last.ObservedAt
	}
	w.current.Store(&publication{r, time.Now()})
}

// notReady lists the pods that keep a report with no incident from being an all-clear.
func (w *Watcher) notReady() (refs []report.Ref) {
	for _, object := range w.mirror.kept(evidence.Pods.Type) {
		if pod, ok := object.(*corev1.Pod); ok && (pod.DeletionTimestamp != nil || !podstate.Ready(pod) && !podstate.Terminal(pod)) {
			refs = append(refs, evidence.Pods.Ref(pod.Namespace, pod.Name))
		}
	}
	slices.SortFunc(refs, report.Ref.Compare)
	return refs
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
