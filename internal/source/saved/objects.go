package saved

import (
	"slices"

	"github.com/podcause/podcause/internal/evidence"
)

// ObjectSet is the objects of one type that came from somewhere other than a snapshot.
type ObjectSet struct {
	Objects []evidence.Object
	// Complete lists the namespaces of which no object is missing. An empty name stands for all.
	Complete []string
}

// FromObjects answers Get, List, Index and Troubled from loose objects, which it does not mask.
func FromObjects(sets map[evidence.Type]ObjectSet) *Source {
	s := &Source{snapshot: evidence.NewSnapshot(evidence.Scope{}), indexes: map[evidence.Type]*typeIndex{}, description: "the input"}
	for t, set := range sets {
		objects := slices.SortedFunc(slices.Values(set.Objects), evidence.CompareNames)
		in := map[string][]evidence.Object{}
		for _, o := range objects {
			in[o.GetNamespace()] = append(in[o.GetNamespace()], o)
		}
		in[""] = objects
		s.indexes[t] = newTypeIndex()
		s.indexes[t].add(evidence.Query{Verb: evidence.List, Type: t}, evidence.Answer{Objects: objects})
		for _, namespace := range set.Complete {
			s.indexes[t].add(evidence.Query{Verb: evidence.List, Type: t, Namespace: namespace}, evidence.Answer{State: evidence.Present, Objects: in[namespace]})
		}
	}
	return s
}

// Filter returns a test for the objects that a list asks for. The result of the
// test is not known for a selector that cannot be applied.
func Filter(q evidence.Query) func(evidence.Object) (matches, known bool) {
	f, ok := filterBetween(evidence.Query{}, q)
	if !ok {
		return func(evidence.Object) (bool, bool) { return false, false }
	}
	return f.matches
}
