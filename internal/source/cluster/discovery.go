package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/podcause/podcause/internal/evidence"
)

// discover lists the types that a namespace can hold, each at the first version that serves it.
func (s *Source) discover(ctx context.Context, _ evidence.Query) evidence.Answer {
	apiVersions, err := s.apiVersions(ctx)
	if err != nil {
		return unknown(err)
	}
	reads := s.startDiscovery(ctx, apiVersions)
	answer := evidence.Answer{State: evidence.Present}
	found := map[schema.GroupKind]bool{}
	for i, apiVersion := range apiVersions {
		served, err := reads[i]()
		if err != nil && !notFound(err) {
			answer.State, answer.Why = evidence.Unknown, apiVersion+" does not answer"
		}
		for _, r := range served {
			t := evidence.Type{APIVersion: apiVersion, Kind: r.Kind}
			if kind := t.GVK().GroupKind(); r.Namespaced && !found[kind] && slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete") {
				found[kind] = true
				answer.Types = append(answer.Types, evidence.Served{Type: t, Plural: r.Name})
			}
		}
	}
	return answer
}

// apiVersions lists what the server offers, in its order of preference.
func (s *Source) apiVersions(ctx context.Context) ([]string, error) {
	var list metav1.APIGroupList
	if err := s.do(ctx, request{suffix: "/apis", deadline: s.deadlines.object}, into(&list)); err != nil {
		return nil, err
	}
	apiVersions := []string{"v1"}
	for _, group := range list.Groups {
		for _, v := range slices.Concat([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, group.Versions) {
			if v.GroupVersion != "" && !slices.Contains(apiVersions, v.GroupVersion) {
				apiVersions = append(apiVersions, v.GroupVersion)
			}
		}
	}
	return apiVersions, nil
}

// startDiscovery reads the group versions together. Each function that it returns waits for one of them.
func (s *Source) startDiscovery(ctx context.Context, apiVersions []string) (reads []func() ([]metav1.APIResource, error)) {
	for _, apiVersion := range apiVersions {
		read := sync.OnceValues(func() ([]metav1.APIResource, error) { return s.resourcesIn(ctx, apiVersion) })
		go func() { _, _ = read() }()
		reads = append(reads, read)
	}
	return reads
}

// resourcesIn discovers one group version, leaving out subresources.
func (s *Source) resourcesIn(ctx context.Context, apiVersion string) ([]metav1.APIResource, error) {
	if resources, known := s.served.Load(apiVersion); known {
		return resources.([]metav1.APIResource), nil
	}
	var list metav1.APIResourceList
	if err := s.do(ctx, request{path: apiRoot(apiVersion), deadline: s.deadlines.aggregated}, into(&list)); err != nil {
		return nil, err
	}
	resources := slices.DeleteFunc(list.APIResources, func(r metav1.APIResource) bool { return strings.Contains(r.Name, "/") })
	s.served.Store(apiVersion, resources)
	return resources, nil
}

func (s *Source) serverVersion(ctx context.Context, _ evidence.Query) evidence.Answer {
	var info version.Info
	err := s.do(ctx, request{suffix: "/version", deadline: s.deadlines.object}, func(resp *http.Response) error {
		if json.NewDecoder(io.LimitReader(resp.Body, 64<<10)).Decode(&info) != nil || info.GitVersion == "" {
			return errUnreadable
		}
		return nil
	})
	if err != nil {
		return unknown(err)
	}
	return evidence.Answer{State: evidence.Present, Version: info.GitVersion}
}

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
