package saved

import (
	"slices"

	"github.com/podcause/podcause/internal/evidence"
)

// Stock is the objects of one type that came from somewhere other than a snapshot.
type Stock struct {
	Objects []evidence.Object
	// Whole lists the namespaces of which no object is missing. An empty name stands for all.
	Whole []string
}

// Over answers Get, List, Index and Troubled from loose objects, which it does not mask.
func Over(stocks map[evidence.Type]Stock) *Source {
	s := &Source{snapshot: evidence.NewSnapshot(evidence.Scope{}), shelves: map[evidence.Type]*shelf{}, noun: "the input"}
	for t, stock := range stocks {
		objects := slices.SortedFunc(slices.Values(stock.Objects), evidence.CompareNames)
		in := map[string][]evidence.Object{}
		for _, o := range objects {
			in[o.GetNamespace()] = append(in[o.GetNamespace()], o)
		}
		in[""] = objects
		s.shelves[t] = newShelf()
		s.shelves[t].add(evidence.Query{Verb: evidence.List, Type: t}, evidence.Answer{Objects: objects})
		for _, namespace := range stock.Whole {
			s.shelves[t].add(evidence.Query{Verb: evidence.List, Type: t, Namespace: namespace}, evidence.Answer{State: evidence.Present, Objects: in[namespace]})
		}
	}
	return s
}

// Filter returns a test for the objects that a list asks for. The result of the
// test is not known for a selector that cannot be applied.
func Filter(q evidence.Query) func(evidence.Object) (matches, known bool) {
	f, ok := narrowing(evidence.Query{}, q)
	if !ok {
		return func(evidence.Object) (bool, bool) { return false, false }
	}
	return f.matches
}
