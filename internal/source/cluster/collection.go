package cluster

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/podcause/podcause/internal/evidence"
)

// collection is where a type is served, and how much of each object is read.
type collection struct {
	evidence.Type
	plural       string
	namespaced   bool
	metadataOnly bool
}

var (
	pods  = collection{Type: evidence.Pods.Type, plural: "pods", namespaced: true}
	nodes = collection{Type: evidence.Nodes.Type, plural: "nodes"}
)

func (s *Source) collectionOf(ctx context.Context, t evidence.Type, metadataOnly bool) (collection, error) {
	if r, ok := evidence.ResourceOf(t); ok {
		return collection{Type: t, plural: r.Plural, namespaced: r.Namespaced, metadataOnly: metadataOnly}, nil
	}
	resources, err := s.resourcesIn(ctx, t.APIVersion)
	if err != nil {
		return collection{}, err
	}
	for _, r := range resources {
		if r.Kind == t.Kind {
			return collection{Type: t, plural: r.Name, namespaced: r.Namespaced, metadataOnly: true}, nil
		}
	}
	return collection{}, errNotServed
}

func apiRoot(apiVersion string) []string {
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		return []string{"apis", group, version}
	}
	return []string{"api", apiVersion}
}

// path addresses the collection in a namespace, or across all of them, followed
// by an object's name and subresource if given.
func (c collection) path(namespace string, object ...string) []string {
	segments := apiRoot(c.APIVersion)
	if c.namespaced && (namespace != "" || len(object) > 0) {
		segments = append(segments, "namespaces", namespace)
	}
	return slices.Concat(segments, []string{c.plural}, object)
}

// validPath checks names that come from logs and from other objects, and must not reach another path.
func validPath(segments []string) bool {
	return !slices.ContainsFunc(segments, func(s string) bool { return s == "" || len(rest.IsValidPathSegmentName(s)) > 0 })
}

func (c collection) accept(metadataKind string) string {
	if c.metadataOnly {
		return acceptAs(metadataKind)
	}
	return acceptObject
}

func (c collection) newObject() evidence.Object {
	if r, ok := evidence.ResourceOf(c.Type); ok && !c.metadataOnly {
		return r.New()
	}
	return &metav1.PartialObjectMetadata{}
}

func (c collection) decodeItem(item encoded) (evidence.Object, error) {
	object := c.newObject()
	return object, item.decode(object)
}

func (s *Source) get(ctx context.Context, c collection, namespace, name string) evidence.Answer {
	object := c.newObject()
	r := request{path: c.path(namespace, name), accept: c.accept("PartialObjectMetadata"), deadline: s.deadlines.forType(c.Type, s.deadlines.object)}
	if err := s.do(ctx, r, into(object)); err != nil {
		return failed(err)
	}
	if object.GetName() != name {
		return unknown(errUnreadable)
	}
	return evidence.Answer{State: evidence.Present, Objects: []evidence.Object{normalize(object, c.Type)}}
}
