package watch

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// interestsOf lists what a scan starts from, and what changes a verdict without touching the pod.
func interestsOf(scope evidence.Scope) []evidence.Interest {
	namespace, labelled := scope.Namespace, evidence.Selector{Labels: scope.Labels}
	if scope.AllNamespaces {
		namespace = ""
	}
	all := func(evidence.Object, time.Time) bool { return true }
	troubled := func(o evidence.Object, _ time.Time) bool { return podstate.Troubled(o) }
	interests := []evidence.Interest{
		{Type: evidence.Pods.Type, Namespace: namespace, Selector: labelled, Keep: suspect},
		{Type: evidence.Nodes.Type, Keep: func(o evidence.Object, _ time.Time) bool {
			node, ok := o.(*corev1.Node)
			return ok && (node.Spec.Unschedulable || podstate.NodeReady(node).Status != corev1.ConditionTrue)
		}},
		{Type: evidence.Budgets.Type, Namespace: namespace, Keep: all},
		{Type: evidence.Events.Type, Namespace: namespace, Selector: evidence.Selector{Fields: "type=Warning"}, Keep: all, OnlyNew: true},
		{Type: evidence.Claims.Type, Namespace: namespace, Selector: labelled, Keep: troubled},
	}
	for _, t := range diagnose.WorkloadTypes {
		interests = append(interests, evidence.Interest{Type: t, Namespace: namespace, Selector: labelled, Keep: func(o evidence.Object, _ time.Time) bool {
			return o.GetDeletionTimestamp() == nil && podstate.ShortOfPods(o)
		}})
	}
	if scope.Labels == "" {
		namespaces := evidence.Interest{Type: evidence.Namespaces.Type, Keep: troubled}
		if namespace != "" {
			namespaces.Selector = evidence.Named(namespace)
		}
		interests = append(interests, namespaces)
	}
	return interests
}

func suspect(o evidence.Object, now time.Time) bool {
	pod, ok := o.(*corev1.Pod)
	return ok && podstate.Suspect(pod, now)
}

// mirror names every object of the watched types, and holds those that may be in trouble.
type mirror struct {
	shelves map[evidence.Type]*shelf
	// byKind finds the shelf of a report's reference.
	byKind map[report.Ref]*shelf
}

type shelf struct {
	interest evidence.Interest
	// objects holds nil for a sound one.
	objects map[types.NamespacedName]evidence.Object
	// trouble says why the shelf may be stale.
	trouble string
	// lostAt is when it was last current. It is zero while it is, and for a type that the user may not follow.
	lostAt time.Time
}

const connecting = "connecting"

func newMirror(scope evidence.Scope) *mirror {
	m := &mirror{shelves: map[evidence.Type]*shelf{}, byKind: map[report.Ref]*shelf{}}
	for _, interest := range interestsOf(scope) {
		s := &shelf{interest: interest, objects: map[types.NamespacedName]evidence.Object{}, trouble: connecting}
		m.shelves[interest.Type], m.byKind[interest.Ref("", "")] = s, s
	}
	return m
}

// update is a change that may matter: to an object that is kept, or was, or has gone.
type update struct {
	kind evidence.Type
	ref  report.Ref
	// was and is are nil for a sound object.
	was, is evidence.Object
	removed bool
}

// gone includes a replacement under the same name, as in a StatefulSet.
func (u update) gone() bool {
	return u.removed || u.was != nil && u.is != nil && u.was.GetUID() != u.is.GetUID()
}

func (m *mirror) apply(n evidence.News, now time.Time) []update {
	s := m.shelves[n.Type]
	switch n.Happening {
	case evidence.Following:
		s.trouble, s.lostAt = "", time.Time{}
	case evidence.Lost:
		if s.lostAt.IsZero() && (s.trouble == "" || n.Why != evidence.Forbidden) {
			s.lostAt = now
		}
		s.trouble = n.Why
	case evidence.Listed:
		return s.replace(n.Sightings)
	}
	var updates []update
	for _, seen := range n.Sightings {
		key := types.NamespacedName{Namespace: seen.Namespace, Name: seen.Name}
		updates = s.compare(updates, s.objects[key], seen)
		if seen.Gone {
			delete(s.objects, key)
		} else if !s.interest.OnlyNew {
			s.objects[key] = seen.Object
		}
	}
	return updates
}

func (s *shelf) replace(all []evidence.Sighting) (updates []update) {
	old := s.objects
	s.objects = make(map[types.NamespacedName]evidence.Object, len(all))
	for _, seen := range all {
		key := types.NamespacedName{Namespace: seen.Namespace, Name: seen.Name}
		updates, s.objects[key] = s.compare(updates, old[key], seen), seen.Object
		delete(old, key)
	}
	for key, was := range old {
		updates = s.compare(updates, was, evidence.Sighting{Namespace: key.Namespace, Name: key.Name, Gone: true})
	}
	return updates
}

func (s *shelf) compare(updates []update, was evidence.Object, seen evidence.Sighting) []update {
	is := seen.Object
	if !seen.Gone && was == nil && is == nil || was != nil && is != nil && was.GetResourceVersion() == is.GetResourceVersion() {
		return updates
	}
	return append(updates, update{kind: s.interest.Type, ref: s.interest.Ref(seen.Namespace, seen.Name), was: was, is: is, removed: seen.Gone})
}

// find returns an object if it is kept, and says whether it exists.
func (m *mirror) find(ref report.Ref) (object evidence.Object, exists bool) {
	if s := m.byKind[report.Ref{APIGroup: ref.APIGroup, Kind: ref.Kind}]; s != nil {
		object, exists = s.objects[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}]
	}
	return object, exists
}

// kept lists the objects of a type that are held whole.
func (m *mirror) kept(t evidence.Type) []evidence.Object {
	var objects []evidence.Object
	for _, o := range m.shelves[t].objects {
		if o != nil {
			objects = append(objects, o)
		}
	}
	return objects
}

// mayBlockDrain is false when it is known that there is no disruption budget.
func (m *mirror) mayBlockDrain() bool {
	return m.trouble(evidence.Budgets.Type) != "" || m.count(evidence.Budgets.Type) > 0
}

func (m *mirror) count(t evidence.Type) int { return len(m.shelves[t].objects) }

func (m *mirror) trouble(t evidence.Type) string { return m.shelves[t].trouble }

// answered reports whether every informer has had its first reply, even a refusal.
func (m *mirror) answered() bool {
	for _, s := range m.shelves {
		if s.trouble == connecting {
			return false
		}
	}
	return true
}

// stale names a type that has been lost for longer than it takes to list it again.
func (m *mirror) stale(now time.Time) (report.Gap, bool) {
	for _, s := range m.shelves {
		if !s.lostAt.IsZero() && now.Sub(s.lostAt) > recovery {
			return s.gap(), true
		}
	}
	return report.Gap{}, false
}

func (s *shelf) gap() report.Gap {
	return report.Gap{What: "changes to " + evidence.Query{Type: s.interest.Type, Namespace: s.interest.Namespace}.Subject(), Why: s.trouble}
}

func (m *mirror) gaps() []report.Gap {
	var gaps []report.Gap
	for _, s := range m.shelves {
		if s.trouble != "" {
			gaps = append(gaps, s.gap())
		}
	}
	slices.SortFunc(gaps, report.CompareGaps)
	return gaps
}
