package watch

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/order"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// publishedReport is a report, and when it was made by the local clock.
type publishedReport struct {
	*report.Report
	at time.Time
}

// Report returns the incidents that are open. It is safe to call at any time, and the result must not be changed.
func (w *Watcher) Report() *report.Report {
	last := w.current.Load()
	if !last.Complete || time.Since(last.at) < minResync {
		return last.Report
	}
	stalled := *last.Report
	stalled.Complete, stalled.Gaps = false, append(slices.Clip(last.Gaps), report.Gap{What: "recent changes", Why: "the output of watch is blocked, because nothing is reading it"})
	return &stalled
}

// updateStatus notes whether the cache is current, and returns notices about any change in that.
func (w *Watcher) updateStatus() (b batch) {
	why := w.cache.staleReason(evidence.Pods.Type)
	switch {
	case why != "" && why != connecting && !w.lossReported:
		w.lossReported = true
		b.notices = append(b.notices, "cannot watch pods ("+why+"); open incidents stay open until the watch resumes")
	case why == "" && w.lossReported:
		w.lossReported = false
		b.notices = append(b.notices, "resumed watching pods")
		w.queue.postpone(w.now())
	}
	w.connected = why == ""
	w.started = w.started || w.connected
	if w.connected && !w.synced && w.cache.answered() && !w.queue.hasInitial() {
		w.synced = true
		b.notices = append(b.notices, w.readyNotice())
	}
	_, failure := w.queue.gaps()
	if gap, found := w.cache.stale(w.now()); found {
		failure = &gap
	}
	if stale := failure != nil; w.connected && stale != w.stale {
		w.stale = stale
		if stale {
			b.notices = append(b.notices, "the report is not up to date; could not check: "+failure.What+" ("+failure.Why+")")
		} else {
			b.notices = append(b.notices, "the report is up to date again")
		}
	}
	return b
}

// publish replaces the current report.
func (w *Watcher) publish() {
	gaps, _ := w.queue.gaps()
	gaps = append(gaps, w.cache.gaps()...)
	slices.SortFunc(gaps, order.Gaps)
	r := &report.Report{
		SchemaVersion: report.SchemaVersion,
		ObservedAt:    wholeSeconds(w.now()),
		Scanned:       report.Scanned{Pods: w.cache.count(evidence.Pods.Type)},
		Complete:      w.synced && w.connected && !w.stale,
		Incidents:     w.tracker.incidents(),
		Gaps:          append([]report.Gap{}, slices.CompactFunc(gaps, func(a, b report.Gap) bool { return order.Gaps(a, b) == 0 })...),
	}
	if len(r.Incidents) == 0 {
		r.NotReady = w.notReady()
	}
	if last := w.current.Load(); last != nil && !w.connected {
		r.ObservedAt = last.ObservedAt
	}
	w.current.Store(&publishedReport{r, time.Now()})
}

// notReady lists the pods that keep a report with no incident from being an all-clear.
func (w *Watcher) notReady() (refs []report.Ref) {
	for _, object := range w.cache.kept(evidence.Pods.Type) {
		if pod, ok := object.(*corev1.Pod); ok && (pod.DeletionTimestamp != nil || !podstate.Ready(pod) && !podstate.Terminal(pod)) {
			refs = append(refs, evidence.Pods.Ref(pod.Namespace, pod.Name))
		}
	}
	slices.SortFunc(refs, report.Ref.Compare)
	return refs
}

func wholeSeconds(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

// readyNotice tells a person that silence from now on means that nothing has changed.
func (w *Watcher) readyNotice() string {
	text := fmt.Sprintf("watching %s %s, with %s open",
		phrase.Count(w.cache.count(evidence.Pods.Type), "pod"), where(w.Scope), phrase.Count(len(w.tracker.incidents()), "incident"))
	var unseen []string
	for _, gap := range w.cache.gaps() {
		unseen = append(unseen, gap.What+" ("+gap.Why+")")
	}
	if len(unseen) > 0 {
		text += "; could not check: " + strings.Join(unseen, ", ")
	}
	return text
}
