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

// family holds the queries that one list could answer together.
type family struct {
	evidence.Type
	metadataOnly bool
	fields       string
}

func (b *batch) start(ctx context.Context, queries []evidence.Query) {
	alone := func(q evidence.Query, ask func(context.Context, evidence.Query) evidence.Answer) {
		b.work.Go(func() { b.answer(q, ask(ctx, q)) })
	}
	families := map[family][]evidence.Query{}
	seen := make(map[evidence.Query]bool, len(queries))
	for _, q := range queries {
		if seen[q] {
			continue
		}
		seen[q] = true
		switch q.Verb {
		case evidence.Get, evidence.List, evidence.Index:
			f := family{Type: q.Type, metadataOnly: q.Verb == evidence.Index, fields: q.Fields}
			families[f] = append(families[f], q)
		case evidence.EventsOf:
			f := family{Type: evidence.Events.Type}
			families[f] = append(families[f], q)
		case evidence.Scan:
			alone(q, b.scan)
		case evidence.Troubled:
			alone(q, b.troubled)
		case evidence.Discover:
			alone(q, b.discover)
		case evidence.ReadLog:
			alone(q, b.readLog)
		case evidence.TryWrite:
			alone(q, b.tryWrite)
		case evidence.MayPatchPods:
			alone(q, b.mayPatch)
		case evidence.RunningPods:
			alone(q, b.runningPods)
		case evidence.KubeletLog:
			alone(q, b.kubeletLog)
		case evidence.ServerVersion:
			alone(q, b.serverVersion)
		default:
			b.answer(q, unknown(reason("a cluster cannot answer this")))
		}
	}
	for f, members := range families {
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
