// Package evidence holds what is known about a cluster: the questions that
// rules may ask, the answers that sources give, and the snapshot that keeps
// them. It has no client and no clock.
package evidence

import (
	"fmt"
	"slices"
)

// State says how much is known about one thing.
type State uint8

const (
	// Unknown means that it could not be seen, or has not been fetched yet.
	Unknown State = iota
	// Absent means that a source able to know said that it does not exist.
	Absent
	// Present means that it was read.
	Present
)

var stateNames = [...]string{Unknown: "unknown", Absent: "absent", Present: "present"}

func (s State) String() string { return stateNames[s] }

// MarshalText writes the state's name.
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a state's name.
func (s *State) UnmarshalText(text []byte) error {
	for state, name := range stateNames {
		if name == string(text) {
			*s = State(state)
			return nil
		}
	}
	return fmt.Errorf("%q is not a state", text)
}

// Fact is an answer as a rule sees it. Its value is hidden, so that each use has to say what
// it makes of one that was not read, or of a list that was cut short and is Unknown.
type Fact[T any] struct {
	value T
	State State
	// Why gives the reason for an Unknown state. It is empty while the question
	// waits to be fetched.
	Why string
}

// Present reports whether the thing was read.
func (f Fact[T]) Present() bool { return f.State == Present }

// Absent reports whether the thing is known not to exist.
func (f Fact[T]) Absent() bool { return f.State == Absent }

// Unknown reports whether nothing can be said about the thing.
func (f Fact[T]) Unknown() bool { return f.State == Unknown }

// Pending reports whether the question is yet to be put to a source.
func (f Fact[T]) Pending() bool { return f.State == Unknown && f.Why == "" }

// Failed reports whether a source tried and could not answer. A rule asks its
// fallback question only then, so that the fallback costs nothing otherwise.
func (f Fact[T]) Failed() bool { return f.State == Unknown && f.Why != "" }

// Get returns the value if it was read whole. Otherwise it returns the zero value and false.
func (f Fact[T]) Get() (value T, ok bool) {
	if f.State != Present {
		return value, false
	}
	return f.value, true
}

// Or returns the value if it was read whole, and otherwise what the caller chooses to stand for it.
func (f Fact[T]) Or(otherwise T) T {
	if f.State != Present {
		return otherwise
	}
	return f.value
}

// Known is the fact of a value that needed no question.
func Known[T any](value T) Fact[T] { return Fact[T]{value: value, State: Present} }

// Then derives a fact from a value that was read whole. Any other state carries over.
func Then[T, U any](f Fact[T], derive func(T) Fact[U]) Fact[U] {
	if f.State != Present {
		return Fact[U]{State: f.State, Why: f.Why}
	}
	return derive(f.value)
}

// Seen returns the items of a list that arrived, even if it was cut short. They
// can show that something exists, and never that nothing does, or how many do.
func Seen[T any](list Fact[[]T]) []T { return list.value }

// Filter keeps the items of a list that match. A list that was cut short stays so.
func Filter[T any](list Fact[[]T], match func(T) bool) Fact[[]T] {
	list.value = slices.DeleteFunc(slices.Clone(list.value), func(item T) bool { return !match(item) })
	return list
}

// Find returns the first item of a list that matches. It is Absent only if the whole list was read.
func Find[T any](list Fact[[]T], match func(T) bool) Fact[T] {
	if i := slices.IndexFunc(list.value, match); i >= 0 {
		return Fact[T]{value: list.value[i], State: Present}
	}
	if list.Unknown() {
		return Fact[T]{Why: list.Why}
	}
	return Fact[T]{State: Absent}
}
