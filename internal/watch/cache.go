package watch

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/order"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// watchSpecs lists what a scan starts from, and what changes a verdict without touching the pod.
func watchSpecs(scope evidence.Scope) []evidence.WatchSpec {
	namespace, labelled := scope.Namespace, evidence.Selector{Labels: scope.Labels}
	if scope.AllNamespaces {
		namespace = ""
	}
	all := func(evidence.Object, time.Time) bool { return true }
	troubled := func(o evidence.Object, _ time.Time) bool { return podstate.Troubled(o) }
	specs := []evidence.WatchSpec{
		{Type: evidence.Pods.Type, Namespace: namespace, Selector: labelled, Keep: suspect},
		{Type: evidence.Nodes.Type, Keep: func(o evidence.Object, _ time.Time) bool {
			node, ok := o.(*corev1.Node)
			return ok && (node.Spec.Unschedulable || podstate.NodeReady(node).Status != corev1.ConditionTrue)
		}},
		{Type: evidence.PDBs.Type, Namespace: namespace, Keep: all},
		{Type: evidence.Events.Type, Namespace: namespace, Selector: evidence.Selector{Fields: "type=Warning"}, Keep: all, OnlyNew: true},
		{Type: evidence.PVCs.Type, Namespace: namespace, Selector: labelled, Keep: troubled},
	}
	for _, t := range diagnose.WorkloadTypes {
		specs = append(specs, evidence.WatchSpec{Type: t, Namespace: namespace, Selector: labelled, Keep: func(o evidence.Object, _ time.Time) bool {
			return o.GetDeletionTimestamp() == nil && podstate.ShortOfPods(o)
		}})
	}
	if scope.Labels == "" {
		namespaces := evidence.WatchSpec{Type: evidence.Namespaces.Type, Keep: troubled}
		if namespace != "" {
			namespaces.Selector = evidence.Named(namespace)
		}
		specs = append(specs, namespaces)
	}
	return specs
}

// Types lists every type that a watch may follow.
func Types() (all []evidence.Type) {
	for _, spec := range watchSpecs(evidence.Scope{}) {
		all = append(all, spec.Type)
	}
	return all
}

func suspect(o evidence.Object, now time.Time) bool {
	pod, ok := o.(*corev1.Pod)
	return ok && podstate.Suspect(pod, now)
}

// cache names every object of the watched types, and holds those that may be in trouble.
type cache struct {
	byType map[evidence.Type]*typeCache
	// byKind finds the typeCache of a report's reference.
	byKind map[report.Ref]*typeCache
}

type typeCache struct {
	spec evidence.WatchSpec
	// objects holds nil for a healthy one.
	objects map[types.NamespacedName]evidence.Object
	// staleReason says why the objects may be stale.
	staleReason string
	// lostAt is when the watch was lost. It is zero while connected, and for a type that the user may not watch.
	lostAt time.Time
}

const connecting = "connecting"

func newCache(scope evidence.Scope) *cache {
	c := &cache{byType: map[evidence.Type]*typeCache{}, byKind: map[report.Ref]*typeCache{}}
	for _, spec := range watchSpecs(scope) {
		s := &typeCache{spec: spec, objects: map[types.NamespacedName]evidence.Object{}, staleReason: connecting}
		c.byType[spec.Type], c.byKind[spec.Ref("", "")] = s, s
	}
	return c
}

// update is a change that may matter: to an object that is kept, or was, or has gone.
type update struct {
	kind evidence.Type
	ref  report.Ref
	// was and is are nil for a healthy object.
	was, is evidence.Object
	removed bool
}

// gone includes a replacement under the same name, as in a StatefulSet.
func (u update) gone() bool {
	return u.removed || u.was != nil && u.is != nil && u.was.GetUID() != u.is.GetUID()
}

func (c *cache) apply(event evidence.WatchEvent, now time.Time) []update {
	s := c.byType[event.Type]
	switch event.EventType {
	case evidence.Connected:
		s.staleReason, s.lostAt = "", time.Time{}
	case evidence.Disconnected:
		if s.lostAt.IsZero() && (s.staleReason == "" || event.Why != evidence.Forbidden) {
			s.lostAt = now
		}
		s.staleReason = event.Why
	case evidence.Listed:
		return s.replace(event.Objects)
	}
	var updates []update
	for _, seen := range event.Objects {
		key := types.NamespacedName{Namespace: seen.Namespace, Name: seen.Name}
		updates = s.compare(updates, s.objects[key], seen)
		if seen.Deleted {
			delete(s.objects, key)
		} else if !s.spec.OnlyNew {
			s.objects[key] = seen.Object
		}
	}
	return updates
}

func (s *typeCache) replace(all []evidence.ObjectState) (updates []update) {
	old := s.objects
	s.objects = make(map[types.NamespacedName]evidence.Object, len(all))
	for _, seen := range all {
		key := types.NamespacedName{Namespace: seen.Namespace, Name: seen.Name}
		updates, s.objects[key] = s.compare(updates, old[key], seen), seen.Object
		delete(old, key)
	}
	for key, was := range old {
		updates = s.compare(updates, was, evidence.ObjectState{Namespace: key.Namespace, Name: key.Name, Deleted: true})
	}
	return updates
}

func (s *typeCache) compare(updates []update, was evidence.Object, seen evidence.ObjectState) []update {
	is := seen.Object
	if !seen.Deleted && was == nil && is == nil || was != nil && is != nil && was.GetResourceVersion() == is.GetResourceVersion() {
		return updates
	}
	return append(updates, update{kind: s.spec.Type, ref: s.spec.Ref(seen.Namespace, seen.Name), was: was, is: is, removed: seen.Deleted})
}

// find returns an object if it is kept, and says whether it exists.
func (c *cache) find(ref report.Ref) (object evidence.Object, exists bool) {
	if s := c.byKind[report.Ref{APIGroup: ref.APIGroup, Kind: ref.Kind}]; s != nil {
		object, exists = s.objects[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}]
	}
	return object, exists
}

// kept lists the objects of a type that are held whole.
func (c *cache) kept(t evidence.Type) []evidence.Object {
	var objects []evidence.Object
	for _, o := range c.byType[t].objects {
		if o != nil {
			objects = append(objects, o)
		}
	}
	return objects
}

// mayBlockDrain is false when it is known that there is no PodDisruptionBudget.
func (c *cache) mayBlockDrain() bool {
	return c.staleReason(evidence.PDBs.Type) != "" || c.count(evidence.PDBs.Type) > 0
}

func (c *cache) count(t evidence.Type) int { return len(c.byType[t].objects) }

func (c *cache) staleReason(t evidence.Type) string { return c.byType[t].staleReason }

// answered reports whether every informer has had its first reply, even a refusal.
func (c *cache) answered() bool {
	for _, s := range c.byType {
		if s.staleReason == connecting {
			return false
		}
	}
	return true
}

// stale names a type that has been lost for longer than it takes to list it again.
func (c *cache) stale(now time.Time) (report.Gap, bool) {
	for _, s := range c.byType {
		if !s.lostAt.IsZero() && now.Sub(s.lostAt) > outageGrace {
			return s.gap(), true
		}
	}
	return report.Gap{}, false
}

func (s *typeCache) gap() report.Gap {
	return report.Gap{What: "changes to " + evidence.Query{Type: s.spec.Type, Namespace: s.spec.Namespace}.Subject(), Why: s.staleReason}
}

func (c *cache) gaps() []report.Gap {
	var gaps []report.Gap
	for _, s := range c.byType {
		if s.staleReason != "" {
			gaps = append(gaps, s.gap())
		}
	}
	slices.SortFunc(gaps, order.Gaps)
	return gaps
}
