package saved

import (
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
)

// typeIndex is all that a snapshot holds of one type.
type typeIndex struct {
	// objects has the fullest copy of each object, which may be its metadata alone.
	objects map[types.NamespacedName]evidence.Object
	// listings are the lists that arrived whole.
	listings  []listing
	notServed bool
}

type listing struct {
	evidence.Query
	evidence.Answer
}

func nameOf(o evidence.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
}

func isMetadata(o evidence.Object) bool {
	_, ok := o.(*metav1.PartialObjectMetadata)
	return ok
}

func (s *Source) add(q evidence.Query, a evidence.Answer) {
	if s.indexes[q.Type] == nil {
		s.indexes[q.Type] = &typeIndex{objects: map[types.NamespacedName]evidence.Object{}}
	}
	index := s.indexes[q.Type]
	for _, o := range a.Objects {
		if held, ok := index.objects[nameOf(o)]; !ok || isMetadata(held) {
			index.objects[nameOf(o)] = o
		}
	}
	switch {
	case q.Verb == evidence.Get:
	case a.State == evidence.Present:
		index.listings = append(index.listings, listing{q, a})
	case a.State == evidence.Absent:
		index.notServed = true
	}
}

// unfiltered reports whether the listing left out nothing that matched it. A scan
// drops what is healthy.
func (l listing) unfiltered() bool {
	return l.Verb != evidence.Troubled && (l.Verb != evidence.Scan || l.Scanned == len(l.Objects))
}

// convertFor gives an object the Go type that answers q, if enough of it is held.
func convertFor(q evidence.Query, o evidence.Object) (evidence.Object, bool) {
	switch wantsMetadata := isMetadata(evidence.NewObject(q)); {
	case wantsMetadata == isMetadata(o):
		return o, true
	case wantsMetadata:
		return meta.AsPartialObjectMetadata(o), true
	}
	return nil, false
}

func (s *typeIndex) get(q evidence.Query) evidence.Answer {
	// A custom type may turn out to be cluster-wide.
	for _, namespace := range []string{q.Namespace, ""} {
		if held, ok := s.objects[types.NamespacedName{Namespace: namespace, Name: q.Name}]; ok {
			if o, ok := convertFor(q, held); ok {
				return evidence.Answer{State: evidence.Present, Objects: []evidence.Object{o}}
			}
			return evidence.Answer{}
		}
	}
	wouldHoldIt := func(l listing) bool {
		_, covers := filterBetween(l.Query, evidence.Query{Namespace: q.Namespace})
		return covers && l.unfiltered()
	}
	if s.notServed || slices.ContainsFunc(s.listings, wouldHoldIt) {
		return evidence.Answer{State: evidence.Absent}
	}
	return evidence.Answer{}
}

func (s *typeIndex) list(q evidence.Query) evidence.Answer {
	if s.notServed {
		return evidence.Answer{State: evidence.Absent}
	}
	if objects, ok := s.narrow(q, listing.unfiltered); ok {
		return evidence.Answer{State: evidence.Present, Objects: objects}
	}
	// Like a list that was cut short, this holds what there is.
	held, _ := s.pick(q, Filter(q), slices.SortedFunc(maps.Values(s.objects), evidence.CompareNames))
	return evidence.Answer{Objects: held}
}

// narrow answers q from the first usable listing that is sure to hold all of the answer.
func (s *typeIndex) narrow(q evidence.Query, usable func(listing) bool) ([]evidence.Object, bool) {
	for _, l := range s.listings {
		if f, covers := filterBetween(l.Query, q); covers && usable(l) {
			if objects, sure := s.pick(q, f.matches, l.Objects); sure {
				return objects, true
			}
		}
	}
	return nil, false
}

// pick filters candidates. It is not sure when too little of one is held to
// test it or to return it.
func (s *typeIndex) pick(q evidence.Query, test func(evidence.Object) (matches, known bool), candidates []evidence.Object) (picked []evidence.Object, sure bool) {
	sure = true
	for _, candidate := range candidates {
		if isMetadata(candidate) {
			candidate = s.objects[nameOf(candidate)]
		}
		matches, known := test(candidate)
		sure = sure && known
		if !matches {
			continue
		}
		if o, ok := convertFor(q, candidate); ok {
			picked = append(picked, o)
		} else {
			sure = false
		}
	}
	return picked, sure
}

// scan is complete when a wider scan is. That scan kept no healthy pod, so the
// count is then only of the pods that the snapshot names.
func (s *typeIndex) scan(q evidence.Query, now time.Time) evidence.Answer {
	a := s.list(q)
	a.Scanned = len(a.Objects)
	if a.State == evidence.Unknown {
		if suspects, ok := s.narrow(q, func(l listing) bool { return l.Verb == evidence.Scan }); ok {
			named := q
			named.Verb = evidence.Index
			return evidence.Answer{State: evidence.Present, Objects: suspects, Scanned: max(len(suspects), len(s.list(named).Objects))}
		}
	}
	a.Objects = slices.DeleteFunc(a.Objects, func(o evidence.Object) bool {
		pod, ok := o.(*corev1.Pod)
		return !ok || !podstate.Suspect(pod, now)
	})
	return a
}

// troubled is complete when a wider list or search for trouble is.
func (s *typeIndex) troubled(q evidence.Query) evidence.Answer {
	if objects, ok := s.narrow(q, func(l listing) bool { return l.Verb == evidence.Troubled }); ok {
		return evidence.Answer{State: evidence.Present, Objects: objects}
	}
	a := s.list(q)
	a.Objects = slices.DeleteFunc(a.Objects, func(o evidence.Object) bool { return !podstate.Troubled(o) })
	return a
}

// filter is what must still be tested to turn a wider list into a narrower one.
type filter struct {
	namespace string
	labels    labels.Selector
	fields    fields.Selector
}

// filterBetween returns the filter from wide to narrow, if wide is sure to hold all
// that narrow asks for: each of its conditions must be one of narrow's.
func filterBetween(wide, narrow evidence.Query) (filter, bool) {
	if wide.Namespace != "" && wide.Namespace != narrow.Namespace {
		return filter{}, false
	}
	f := filter{namespace: narrow.Namespace, fields: fields.Everything()}
	var err error
	if f.labels, err = labels.Parse(narrow.Labels); err != nil {
		return filter{}, false
	}
	wanted, _ := f.labels.Requirements()
	applied, err := labels.ParseToRequirements(wide.Labels)
	if err != nil || slices.ContainsFunc(applied, func(r labels.Requirement) bool { return !slices.ContainsFunc(wanted, r.Equal) }) {
		return filter{}, false
	}
	if wide.Fields == narrow.Fields {
		return f, true
	}
	f.fields, err = fields.ParseSelector(narrow.Fields)
	return f, err == nil && wide.Fields == ""
}

// matches tests an object. The answer is not known for a field that is not held.
func (f filter) matches(o evidence.Object) (matches, known bool) {
	if f.namespace != "" && o.GetNamespace() != "" && o.GetNamespace() != f.namespace || !f.labels.Matches(labels.Set(o.GetLabels())) {
		return false, true
	}
	if f.fields.Empty() {
		return true, true
	}
	held := fieldsOf(o)
	for _, r := range f.fields.Requirements() {
		if !held.Has(r.Field) {
			return false, false
		}
	}
	return f.fields.Matches(held), true
}

func fieldsOf(o evidence.Object) fields.Set {
	set := fields.Set{"metadata.name": o.GetName(), "metadata.namespace": o.GetNamespace()}
	if node, ok := o.(*corev1.Node); ok {
		set["spec.unschedulable"] = strconv.FormatBool(node.Spec.Unschedulable)
	}
	if pod, ok := o.(*corev1.Pod); ok {
		set["spec.nodeName"] = pod.Spec.NodeName
		set["spec.serviceAccountName"] = pod.Spec.ServiceAccountName
		set["status.phase"] = string(pod.Status.Phase)
		set["status.podIP"] = pod.Status.PodIP
	}
	return set
}

// Filter returns a test for the objects that a list asks for. The result of the
// test is not known for a selector that cannot be applied.
func Filter(q evidence.Query) func(evidence.Object) (matches, known bool) {
	f, ok := filterBetween(evidence.Query{}, q)
	if !ok {
		return func(evidence.Object) (bool, bool) { return false, false }
	}
	return f.matches
}
