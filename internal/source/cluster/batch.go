package cluster

import (
	"context"
	"sync"

	"github.com/podcause/podcause/internal/evidence"
)

// batch is one call of Fetch.
type batch struct {
	*Source
	work      sync.WaitGroup
	answering sync.Mutex
	answers   map[evidence.Query]evidence.Answer
}

func (b *batch) answer(q evidence.Query, a evidence.Answer) {
	b.answering.Lock()
	defer b.answering.Unlock()
	b.answers[q] = a
}

// mergeGroup holds the queries that one list could answer together.
type mergeGroup struct {
	evidence.Type
	metadataOnly bool
	fields       string
}

func (b *batch) start(ctx context.Context, queries []evidence.Query) {
	// Each of these verbs takes a request of its own.
	alone := map[evidence.Verb]func(context.Context, evidence.Query) evidence.Answer{
		evidence.Scan:          b.scan,
		evidence.Troubled:      b.troubled,
		evidence.Discover:      b.discover,
		evidence.ReadLog:       b.readLog,
		evidence.TryWrite:      b.tryWrite,
		evidence.MayPatchPods:  b.mayPatch,
		evidence.RunningPods:   b.runningPods,
		evidence.KubeletLog:    b.kubeletLog,
		evidence.ServerVersion: b.serverVersion,
	}
	groups := map[mergeGroup][]evidence.Query{}
	seen := make(map[evidence.Query]bool, len(queries))
	for _, q := range queries {
		if seen[q] {
			continue
		}
		seen[q] = true
		switch q.Verb {
		case evidence.Get, evidence.List, evidence.Index:
			f := mergeGroup{Type: q.Type, metadataOnly: q.Verb == evidence.Index, fields: q.Fields}
			groups[f] = append(groups[f], q)
		case evidence.EventsOf:
			f := mergeGroup{Type: evidence.Events.Type}
			groups[f] = append(groups[f], q)
		default:
			if ask := alone[q.Verb]; ask != nil {
				b.work.Go(func() { b.answer(q, ask(ctx, q)) })
			} else {
				b.answer(q, unknown(unknownReason("not available from a cluster")))
			}
		}
	}
	for f, members := range groups {
		b.work.Go(func() {
			c, err := b.collectionOf(ctx, f.Type, f.metadataOnly)
			if err == nil {
				b.readAcrossNamespaces(ctx, c, members)
				return
			}
			for _, q := range members {
				b.answer(q, failed(err))
			}
		})
	}
}
