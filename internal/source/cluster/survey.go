package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
)

// troubled streams a type from the watch cache, and keeps only what may be in trouble.
func (s *Source) troubled(ctx context.Context, q evidence.Query) evidence.Answer {
	c, err := s.collectionOf(ctx, q.Type, false)
	if err != nil {
		return failed(err)
	}
	got, err := s.list(ctx, listing{
		collection: c, namespace: q.Namespace, labels: q.Labels, cached: true,
		pick: func(item encoded, _ time.Time) (evidence.Object, error) {
			object := c.newObject()
			if err := item.decode(object); err != nil || !podstate.Troubled(object) {
				return nil, err
			}
			return object, nil
		},
	})
	return listAnswer(got.objects, err)
}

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
