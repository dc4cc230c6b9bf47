package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/evidence"
)

// ResolveType finds the type that kubectl would take name for: a kind, a plural
// or a short name, with or without its version and group.
func (s *Source) ResolveType(ctx context.Context, name string) (evidence.Type, error) {
	n := evidence.ParseTypeName(name)
	if n.Resource == "" {
		return evidence.Type{}, fmt.Errorf("%q is not a resource type; write TYPE/NAME, as in deployment/api", name)
	}
	if t, ok := n.Find(evidence.CommonTypes()); ok {
		return t, nil
	}
	if err := s.Connect(ctx); err != nil {
		return evidence.Type{}, err
	}
	apiVersions, err := s.apiVersions(ctx)
	if err != nil {
		if rejected := s.checkCredentials(); rejected != nil {
			return evidence.Type{}, rejected
		}
		return evidence.Type{}, fmt.Errorf("cannot look up the type %q: API discovery on %s failed (%s); name one of the object's pods instead",
			name, s.address(), reasonOf(err))
	}
	apiVersions = slices.DeleteFunc(apiVersions, func(v string) bool { return !n.Allows(v) })
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The first match in the server's order counts. A group version that is down is passed over.
	var unread []string
	for i, read := range s.startDiscovery(ctx, apiVersions) {
		resources, err := read()
		if err != nil && !notFound(err) {
			unread = append(unread, apiVersions[i])
		}
		if at := slices.IndexFunc(resources, n.Matches); at >= 0 {
			return evidence.Type{APIVersion: apiVersions[i], Kind: resources[at].Kind}, nil
		}
	}
	switch {
	case ctx.Err() != nil:
		return evidence.Type{}, fmt.Errorf("cannot look up the type %q: %w", name, ctx.Err())
	case len(unread) > 0:
		return evidence.Type{}, fmt.Errorf("found no resource type %q, but could not read %s; see `%s`", name, strings.Join(unread, ", "), s.Connection.Kubectl("", "api-resources"))
	}
	return evidence.Type{}, fmt.Errorf("the server has no resource type %q; see `%s`", name, s.Connection.Kubectl("", "api-resources"))
}
