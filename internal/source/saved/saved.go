// Package saved answers queries from a snapshot that an earlier run kept.
package saved

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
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
		return "none given; make one with `kubectl podcause node-script " + q.Node + "`, and add it with -f"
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
