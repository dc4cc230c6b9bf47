package saved

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/nearest"
)

// ResolveType reads the TYPE of TYPE/NAME: a kind, its plural or its short name,
// with or without the API group.
func (s *Source) ResolveType(_ context.Context, name string) (evidence.Type, error) {
	// A built-in type wins over a custom one of the same name, as in kubectl.
	n, all := evidence.ParseTypeName(name), slices.Concat(evidence.CommonTypes(), slices.SortedFunc(maps.Keys(s.indexes), evidence.CompareTypes))
	if t, ok := n.Find(all); ok {
		return t, nil
	}
	var known []string
	for _, t := range all {
		known = append(known, strings.ToLower(t.Kind))
	}
	if near, ok := nearest.Name(n.Resource, known); ok {
		return evidence.Type{}, fmt.Errorf("%s has no type %q; did you mean %q?", s.description, name, near)
	}
	return evidence.Type{}, fmt.Errorf("%s has no type %q", s.description, name)
}

// NamespacesOf lists the namespaces in which the snapshot holds an object of that name.
func (s *Source) NamespacesOf(target evidence.Target) []string {
	var found []string
	for name := range s.index(target.Type).objects {
		if name.Name == target.Name && name.Namespace != "" {
			found = append(found, name.Namespace)
		}
	}
	slices.Sort(found)
	return found
}
