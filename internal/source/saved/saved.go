// Package saved answers queries from a snapshot that an earlier run kept.
package saved

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/nearest"
)

// Source is an evidence.Source over a snapshot.
type Source struct {
	snapshot *evidence.Snapshot
	indexes  map[evidence.Type]*typeIndex
	// description names the source in a message.
	description string
}

// New indexes a snapshot.
func New(snapshot *evidence.Snapshot) *Source {
	s := &Source{snapshot: snapshot, indexes: map[evidence.Type]*typeIndex{}, description: "the snapshot"}
	for _, q := range snapshot.Queries() {
		switch q.Verb {
		case evidence.Get, evidence.List, evidence.Index, evidence.Scan, evidence.Troubled:
			a, _ := snapshot.Lookup(q)
			s.add(q, a)
		}
	}
	return s
}

// Now is the moment of the run that made the snapshot.
func (s *Source) Now() time.Time { return s.snapshot.Now }

// Fetch gives the saved answer to each query, even an Unknown one, so that a
// replay repeats the run. Failing that, it gives what the other answers imply.
func (s *Source) Fetch(_ context.Context, queries []evidence.Query) (map[evidence.Query]evidence.Answer, error) {
	answers := make(map[evidence.Query]evidence.Answer, len(queries))
	for _, q := range queries {
		a, exact := s.snapshot.Lookup(q)
		if !exact {
			if a = s.Answer(q); a.State == evidence.Unknown {
				a.Why = whyNotHeld(q)
			}
		}
		answers[q] = a
	}
	return answers, nil
}

func whyNotHeld(q evidence.Query) string {
	if q.Verb == evidence.CaptureNode {
		return "no node capture was given; make one with `kubectl podcause node-script " + q.Node + "`, and add it with -f"
	}
	return evidence.NotInSnapshot
}

func (s *Source) index(t evidence.Type) *typeIndex { return cmp.Or(s.indexes[t], &typeIndex{}) }

// Answer gives what the source's objects imply about one query. An Unknown answer has no reason yet.
func (s *Source) Answer(q evidence.Query) evidence.Answer {
	switch q.Verb {
	case evidence.Get:
		return s.index(q.Type).get(q)
	case evidence.List, evidence.Index:
		return s.index(q.Type).list(q)
	case evidence.Scan:
		return s.index(q.Type).scan(q, s.Now())
	case evidence.Troubled:
		return s.index(q.Type).troubled(q)
	case evidence.EventsOf:
		return s.events(q)
	}
	return evidence.Answer{}
}

// events narrows the Events of every object of that name, or of the whole namespace.
func (s *Source) events(q evidence.Query) evidence.Answer {
	byName := q
	byName.UID = ""
	wider, ok := s.snapshot.Lookup(byName)
	if !ok {
		wider = s.index(evidence.Events.Type).list(evidence.Query{Verb: evidence.List, Type: evidence.Events.Type, Namespace: q.Namespace})
	}
	a := evidence.Answer{State: wider.State}
	for _, o := range wider.Objects {
		if e, ok := o.(*corev1.Event); ok {
			if about := e.InvolvedObject; about.Kind == q.Kind && about.Name == q.Name && (q.UID == "" || about.UID == q.UID) {
				a.Objects = append(a.Objects, e)
			}
		}
	}
	return a
}

// ForObjects returns a Source that answers Get, List, Index and Troubled from what Add gives it.
func ForObjects() *Source {
	return &Source{snapshot: evidence.NewSnapshot(evidence.Scope{}), indexes: map[evidence.Type]*typeIndex{}, description: "the input"}
}

// Add takes all the loose objects of one type, which it does not mask. Complete lists
// the namespaces of which no object is missing, where an empty name stands for all.
func (s *Source) Add(t evidence.Type, objects []evidence.Object, complete []string) {
	slices.SortFunc(objects, evidence.CompareNames)
	in := map[string][]evidence.Object{}
	for _, o := range objects {
		in[o.GetNamespace()] = append(in[o.GetNamespace()], o)
	}
	in[""] = objects
	s.add(evidence.Query{Verb: evidence.List, Type: t}, evidence.Answer{Objects: objects})
	for _, namespace := range complete {
		s.add(evidence.Query{Verb: evidence.List, Type: t, Namespace: namespace}, evidence.Answer{State: evidence.Present, Objects: in[namespace]})
	}
}

// ResolveType reads the TYPE of TYPE/NAME: a kind, its plural or its short name,
// with or without the API group.
func (s *Source) ResolveType(_ context.Context, name string) (evidence.Type, error) {
	// A built-in type wins over a custom one of the same name, as in kubectl.
	n, all := evidence.ParseTypeName(name), slices.Concat(evidence.CommonTypes(), slices.SortedFunc(maps.Keys(s.indexes), evidence.CompareTypes))
	if t, ok := n.Find(all); ok {
		return t, nil
	}
	var known []string
	for _, t := range all {
		known = append(known, strings.ToLower(t.Kind))
	}
	if near, ok := nearest.Name(n.Resource, known); ok {
		return evidence.Type{}, fmt.Errorf("%s has no type %q; did you mean %q?", s.description, name, near)
	}
	return evidence.Type{}, fmt.Errorf("%s has no type %q", s.description, name)
}

// NamespacesOf lists the namespaces in which the snapshot holds an object of that name.
func (s *Source) NamespacesOf(target evidence.Target) []string {
	var found []string
	for name := range s.index(target.Type).objects {
		if name.Name == target.Name && name.Namespace != "" {
			found = append(found, name.Namespace)
		}
	}
	slices.Sort(found)
	return found
}
