package evidence

import (
	"context"
	"time"
)

// WatchSpec describes a set of objects to watch.
type WatchSpec struct {
	Type
	// Namespace is empty for the whole cluster.
	Namespace string
	Selector
	// Keep picks the objects that are wanted whole. The rest are only named.
	// A pod for which podstate.Suspect does not hold may never be shown to it.
	Keep func(object Object, now time.Time) bool
	// OnlyNew asks for the objects that are created from now on, and nothing else.
	OnlyNew bool
}

// EventType is the kind of a WatchEvent.
type EventType uint8

const (
	// Listed is a full list, which replaces all earlier events.
	Listed EventType = iota
	// Changed holds one object that was created, updated or removed.
	Changed
	// Connected says that changes are arriving.
	Connected
	// Disconnected says that changes have stopped arriving.
	Disconnected
)

// WatchEvent is one update from an Informer about one WatchSpec.
type WatchEvent struct {
	Type
	EventType EventType
	Objects   []ObjectState
	// ServerTime comes with Connected, and Why with Disconnected.
	ServerTime time.Time
	Why        string
}

// ObjectState is the state of one object.
type ObjectState struct {
	Namespace, Name string
	// Object is nil unless it was kept. It is not masked, and must not be changed.
	Object  Object
	Deleted bool
}

// Informer watches objects for changes.
type Informer interface {
	// Inform calls handle, in order, until ctx ends. It reconnects by itself.
	Inform(ctx context.Context, spec WatchSpec, handle func(WatchEvent))
}
