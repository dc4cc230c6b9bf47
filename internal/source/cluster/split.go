package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podcause/podcause/internal/evidence"
)

// splitter does on a wide list what the server would have done for each query.
type splitter struct {
	gets   map[address][]evidence.Query
	events map[address][]evidence.Query
	// lists is keyed by namespace, with the empty one for lists of the cluster.
	lists map[string][]selection
}

type address struct{ namespace, kind, name string }

type selection struct {
	query    evidence.Query
	selector labels.Selector
}

// canSplit is false for a malformed query, which must fail as it would alone.
func (c collection) canSplit(q evidence.Query) bool {
	if q.Verb == evidence.Get {
		return validPath(c.path(q.Namespace, q.Name)) && q.Fields == ""
	}
	_, err := labels.Parse(q.Labels)
	return err == nil && validPath(c.path(c.namespaceOf(q)))
}

func newSplitter(c collection, queries []evidence.Query) splitter {
	s := splitter{gets: map[address][]evidence.Query{}, events: map[address][]evidence.Query{}, lists: map[string][]selection{}}
	for _, q := range queries {
		at := address{namespace: c.namespaceOf(q), name: q.Name}
		switch q.Verb {
		case evidence.Get:
			s.gets[at] = append(s.gets[at], q)
		case evidence.EventsOf:
			at.kind = q.Kind
			s.events[at] = append(s.events[at], q)
		default:
			if selector, err := labels.Parse(q.Labels); err == nil {
				s.lists[at.namespace] = append(s.lists[at.namespace], selection{q, selector})
			}
		}
	}
	return s
}

// queriesFor lists the queries that object answers.
func (s splitter) queriesFor(object evidence.Object) []evidence.Query {
	namespace := object.GetNamespace()
	askers := slices.Clone(s.gets[address{namespace: namespace, name: object.GetName()}])
	if event, ok := object.(*corev1.Event); ok {
		about := event.InvolvedObject
		for _, q := range s.events[address{namespace, about.Kind, about.Name}] {
			if q.UID == "" || q.UID == about.UID {
				askers = append(askers, q)
			}
		}
	}
	for _, scope := range slices.Compact([]string{namespace, ""}) {
		for _, l := range s.lists[scope] {
			if l.selector.Matches(labels.Set(object.GetLabels())) {
				askers = append(askers, l.query)
			}
		}
	}
	return askers
}

// distribute deals objects out in order. No two answers get the same pointer, because
// whoever receives them may edit them.
func (s splitter) distribute(objects []evidence.Object) map[evidence.Query][]evidence.Object {
	shares := map[evidence.Query][]evidence.Object{}
	for _, object := range objects {
		for i, q := range s.queriesFor(object) {
			if i > 0 {
				object = object.DeepCopyObject().(evidence.Object)
			}
			shares[q] = append(shares[q], object)
		}
	}
	return shares
}
