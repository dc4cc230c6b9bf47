package cluster

import (
	"context"
	"math"
	"net/http"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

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

// mergeThreshold says when one wide list is cheaper than the requests that it replaces.
type mergeThreshold struct {
	// queries is how many make a list of their namespace worthwhile.
	queries int
	// namespaces is how many make a list of the cluster worthwhile.
	namespaces int
}

func thresholdFor(c collection) mergeThreshold {
	switch c.Type {
	case evidence.Events.Type:
		// With no cache, even a narrow request reads the namespace's every Event
		// from etcd, and a list of the cluster reads them all.
		return mergeThreshold{queries: 3, namespaces: 150}
	case evidence.Pods.Type, evidence.PodMetrics.Type, evidence.Nodes.Type:
		return mergeThreshold{queries: 16, namespaces: 50}
	case evidence.Secrets.Type, evidence.ConfigMaps.Type:
		if !c.metadataOnly {
			// These are large and private, so none is read unless it was asked for.
			return mergeThreshold{queries: math.MaxInt, namespaces: math.MaxInt}
		}
	}
	return mergeThreshold{queries: 5, namespaces: 10}
}

// namespaceOf is the namespace that holds the answer to q.
func (c collection) namespaceOf(q evidence.Query) string {
	if q.Verb == evidence.EventsOf {
		// Events about a cluster-wide object are filed under the default namespace.
		if r, known := evidence.ResourceOf(q.Type); q.Namespace == "" || known && !r.Namespaced {
			return metav1.NamespaceDefault
		}
	}
	if !c.namespaced {
		return ""
	}
	return q.Namespace
}

// readAcrossNamespaces answers a mergeGroup, from the widest list that is both
// worthwhile and allowed.
func (b *batch) readAcrossNamespaces(ctx context.Context, c collection, queries []evidence.Query) {
	byNamespace := map[string][]evidence.Query{}
	var mergeable []evidence.Query
	for _, q := range queries {
		if !c.canSplit(q) {
			b.work.Go(func() { b.answer(q, b.readOne(ctx, c, q)) })
			continue
		}
		mergeable = append(mergeable, q)
		byNamespace[c.namespaceOf(q)] = append(byNamespace[c.namespaceOf(q)], q)
	}
	wide := len(byNamespace) >= thresholdFor(c).namespaces || slices.ContainsFunc(byNamespace[""], listsEverything)
	if wide && len(byNamespace) > 1 && b.readMerged(ctx, c, "", mergeable) {
		return
	}
	for namespace, members := range byNamespace {
		b.work.Go(func() { b.readNamespace(ctx, c, namespace, members) })
	}
}

func (b *batch) readNamespace(ctx context.Context, c collection, namespace string, queries []evidence.Query) {
	wide := len(queries) >= thresholdFor(c).queries || slices.ContainsFunc(queries, listsEverything)
	if wide && len(queries) > 1 && b.readMerged(ctx, c, namespace, queries) {
		return
	}
	for _, q := range queries {
		b.work.Go(func() { b.answer(q, b.readOne(ctx, c, q)) })
	}
}

// listsEverything reports whether q pays for a list that the others can share.
func listsEverything(q evidence.Query) bool {
	return (q.Verb == evidence.List || q.Verb == evidence.Index) && q.Labels == ""
}

// readMerged answers queries from one list. It answers none, and returns false,
// if that list is forbidden.
func (b *batch) readMerged(ctx context.Context, c collection, namespace string, queries []evidence.Query) bool {
	split := newSplitter(c, queries)
	got, err := b.list(ctx, listRequest{
		collection: c, namespace: namespace, fields: sharedFields(queries),
		keep: func(object evidence.Object) bool { return len(split.queriesFor(object)) > 0 },
	})
	if httpErrorIn(err).code == http.StatusForbidden {
		return false
	}
	shares := split.distribute(got.objects)
	for _, q := range queries {
		switch objects := shares[q]; {
		case q.Verb != evidence.Get:
			b.answer(q, listAnswer(objects, err))
		case len(objects) > 0:
			b.answer(q, evidence.Answer{State: evidence.Present, Objects: objects})
		case err != nil:
			b.answer(q, failed(err))
		default:
			b.answer(q, evidence.Answer{State: evidence.Absent})
		}
	}
	return true
}

// sharedFields is a field selector that leaves out nothing the queries want.
func sharedFields(queries []evidence.Query) string {
	first := queries[0]
	other := func(q evidence.Query) bool { return q.Verb != evidence.EventsOf || q.Kind != first.Kind }
	if slices.ContainsFunc(queries, other) {
		return first.Fields
	}
	return fields.OneTermEqualSelector("involvedObject.kind", first.Kind).String()
}

func (s *Source) readOne(ctx context.Context, c collection, q evidence.Query) evidence.Answer {
	if q.Verb == evidence.Get {
		return s.get(ctx, c, q.Namespace, q.Name)
	}
	l := listRequest{
		collection: c, namespace: c.namespaceOf(q), labels: q.Labels, fields: q.Fields,
		cached: s.cachedNames && q.Verb == evidence.Index && q.Namespace == "",
	}
	if q.Verb == evidence.EventsOf {
		l.fields = eventSelector(q)
	}
	got, err := s.list(ctx, l)
	return listAnswer(got.objects, err)
}

func eventSelector(q evidence.Query) string {
	terms := []fields.Selector{
		fields.OneTermEqualSelector("involvedObject.kind", q.Kind),
		fields.OneTermEqualSelector("involvedObject.name", q.Name),
	}
	if q.UID != "" {
		terms = append(terms, fields.OneTermEqualSelector("involvedObject.uid", string(q.UID)))
	}
	return fields.AndSelectors(terms...).String()
}
