package saved

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/nearest"
)

// ResolveType reads the TYPE of TYPE/NAME: a kind, its plural or its short name,
// with or without the API group.
func (s *Source) ResolveType(_ context.Context, name string) (evidence.Type, error) {
	word, qualifier, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(name), "."), ".")
	var known []string
	// A built-in type wins over a custom one of the same name, as in kubectl.
	for _, t := range slices.Concat(slices.SortedFunc(maps.Keys(evidence.ShortNames), byKind), s.heldTypes()) {
		gvk := t.GVK()
		plural, singular := meta.UnsafeGuessKindToResource(gvk)
		named := word != "" && (word == singular.Resource || word == plural.Resource || slices.Contains(evidence.ShortNames[t], word))
		if named && (qualifier == "" || qualifier == gvk.Group || qualifier == t.APIVersion || qualifier == gvk.Version+"."+gvk.Group) {
			return t, nil
		}
		known = append(known, singular.Resource)
	}
	if near, ok := nearest.Name(word, known); ok {
		return evidence.Type{}, fmt.Errorf("%s has no type %q; did you mean %q?", s.noun, name, near)
	}
	return evidence.Type{}, fmt.Errorf("%s has no type %q", s.noun, name)
}

func (s *Source) heldTypes() []evidence.Type { return slices.SortedFunc(maps.Keys(s.shelves), byKind) }

func byKind(a, b evidence.Type) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.APIVersion, b.APIVersion))
}

// NamespacesOf lists the namespaces in which the snapshot holds an object of that name.
func (s *Source) NamespacesOf(target evidence.Target) []string {
	var found []string
	for name := range s.shelf(target.Type).objects {
		if name.Name == target.Name && name.Namespace != "" {
			found = append(found, name.Namespace)
		}
	}
	slices.Sort(found)
	return found
}
