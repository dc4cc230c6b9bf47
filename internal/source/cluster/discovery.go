package cluster

import (
	"context"
	"encoding/json"
	"io"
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
	served := make([][]metav1.APIResource, len(apiVersions))
	errs := make([]error, len(apiVersions))
	var work sync.WaitGroup
	for i, apiVersion := range apiVersions {
		work.Go(func() { served[i], errs[i] = s.resourcesIn(ctx, apiVersion) })
	}
	work.Wait()
	answer := evidence.Answer{State: evidence.Present}
	found := map[schema.GroupKind]bool{}
	for i, apiVersion := range apiVersions {
		if errs[i] != nil && !notFound(errs[i]) {
			answer.State, answer.Why = evidence.Unknown, apiVersion+" does not answer"
		}
		for _, r := range served[i] {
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

// resourcesIn discovers one group version, leaving out subresources.
func (s *Source) resourcesIn(ctx context.Context, apiVersion string) ([]metav1.APIResource, error) {
	s.mu.Lock()
	resources, known := s.served[apiVersion]
	s.mu.Unlock()
	if known {
		return resources, nil
	}
	var list metav1.APIResourceList
	if err := s.do(ctx, request{path: apiRoot(apiVersion), deadline: s.deadlines.aggregated}, into(&list)); err != nil {
		return nil, err
	}
	resources = slices.DeleteFunc(list.APIResources, func(r metav1.APIResource) bool { return strings.Contains(r.Name, "/") })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.served[apiVersion] = resources
	return resources, nil
}

func (s *Source) serverVersion(ctx context.Context, _ evidence.Query) evidence.Answer {
	var info version.Info
	err := s.do(ctx, request{suffix: "/version", deadline: s.deadlines.object}, func(resp reply) error {
		if json.NewDecoder(io.LimitReader(resp.body, 64<<10)).Decode(&info) != nil || info.GitVersion == "" {
			return errUnreadable
		}
		return nil
	})
	if err != nil {
		return unknown(err)
	}
	return evidence.Answer{State: evidence.Present, Version: info.GitVersion}
}
