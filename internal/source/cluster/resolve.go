package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	t, unread := s.search(ctx, n, slices.DeleteFunc(apiVersions, func(v string) bool { return !n.Allows(v) }))
	switch {
	case t != evidence.Type{}:
		return t, nil
	case ctx.Err() != nil:
		return t, fmt.Errorf("cannot look up the type %q: %w", name, ctx.Err())
	case len(unread) > 0:
		return t, fmt.Errorf("found no resource type %q, but could not read %s; see `%s`", name, strings.Join(unread, ", "), s.Connection.Kubectl("", "api-resources"))
	}
	return t, fmt.Errorf("the server has no resource type %q; see `%s`", name, s.Connection.Kubectl("", "api-resources"))
}

// search reads the group versions together and takes the first match in their
// order. One that is down is passed over, and named in unread.
func (s *Source) search(ctx context.Context, n evidence.TypeName, apiVersions []string) (found evidence.Type, unread []string) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		resources []metav1.APIResource
		err       error
	}
	results := make([]chan result, len(apiVersions))
	for i, apiVersion := range apiVersions {
		results[i] = make(chan result, 1)
		go func() {
			resources, err := s.resourcesIn(ctx, apiVersion)
			results[i] <- result{resources, err}
		}()
	}
	for i, apiVersion := range apiVersions {
		r := <-results[i]
		if r.err != nil && !notFound(r.err) {
			unread = append(unread, apiVersion)
		}
		if at := slices.IndexFunc(r.resources, n.Matches); at >= 0 {
			return evidence.Type{APIVersion: apiVersion, Kind: r.resources[at].Kind}, nil
		}
	}
	return evidence.Type{}, unread
}
