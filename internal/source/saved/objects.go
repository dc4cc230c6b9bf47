package saved

import (
	"slices"

	"github.com/podcause/podcause/internal/evidence"
)

// ForObjects returns a Source that answers Get, List, Index and Troubled from what Add gives it.
func ForObjects() *Source {
	return &Source{snapshot: evidence.NewSnapshot(evidence.Scope{}), indexes: map[evidence.Type]*typeIndex{}, description: "the input"}
}

// Add takes all the loose objects of one type, which it does not mask. Complete lists
// the namespaces of which no object is missing, where an empty name stands for all.
func (s *Source) Add(t evidence.Type, objects []evidence.Object, complete []string) {
	slices.SortFunc(objects, evidence.CompareNames)
	in := map[string][]evidence.Object{}
	for _, o := range objects {
		in[o.GetNamespace()] = append(in[o.GetNamespace()], o)
	}
	in[""] = objects
	s.add(evidence.Query{Verb: evidence.List, Type: t}, evidence.Answer{Objects: objects})
	for _, namespace := range complete {
		s.add(evidence.Query{Verb: evidence.List, Type: t, Namespace: namespace}, evidence.Answer{State: evidence.Present, Objects: in[namespace]})
	}
}
