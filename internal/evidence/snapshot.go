package evidence

import (
	"maps"
	"slices"
	"time"

	"github.com/podcause/podcause/internal/redact"
)

// Snapshot is everything that one investigation has learned.
type Snapshot struct {
	Scope Scope
	// Now is the moment that every age and deadline is measured against.
	Now     time.Time
	answers map[Query]Answer
	// credentials holds the credentials masked in each pod's spec, so that they can be
	// masked in the logs and Events that arrive later. They are never saved.
	credentials map[podName]redact.Literals
}

type podName struct{ namespace, name string }

// NewSnapshot returns a snapshot that knows nothing yet.
func NewSnapshot(scope Scope) *Snapshot {
	return &Snapshot{Scope: scope, answers: map[Query]Answer{}, credentials: map[podName]redact.Literals{}}
}

// Add keeps answers. It is the only way in, so it is where secrets are masked.
// It keeps copies, in the form that a saved file gives back, and adding those
// again changes nothing.
func (s *Snapshot) Add(answers map[Query]Answer) {
	in := sanitizer{credentials: s.credentials, copies: map[Object]Object{}, replicas: replicas{}}
	// Pods go first, since they tell what to mask in the rest.
	for _, pods := range []bool{true, false} {
		for q, a := range answers {
			if pods == (q.Type == Pods.Type && (q.Verb == Get || q.Verb == List || q.Verb == Scan)) {
				s.answers[q] = in.answer(q, a)
			}
		}
	}
}

// Clone returns a snapshot that can be added to without changing this one.
func (s *Snapshot) Clone() *Snapshot {
	return &Snapshot{Scope: s.Scope, Now: s.Now, answers: maps.Clone(s.answers), credentials: maps.Clone(s.credentials)}
}

// Lookup returns the answer to q, if q has been put to a source.
func (s *Snapshot) Lookup(q Query) (Answer, bool) {
	a, ok := s.answers[q]
	return a, ok
}

// Queries lists what has been answered, in a fixed order.
func (s *Snapshot) Queries() []Query {
	return slices.SortedFunc(maps.Keys(s.answers), Compare)
}
