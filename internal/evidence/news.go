package evidence

import (
	"context"
	"time"
)

// Interest describes objects to be told about as they change.
type Interest struct {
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

// Happening is a kind of News.
type Happening uint8

const (
	// Listed news names every object that there is.
	Listed Happening = iota
	// Changed news holds one object that was created, updated or removed.
	Changed
	// Following news says that changes are arriving.
	Following
	// Lost news says that they are not, and Why.
	Lost
)

// News is what an Informer tells of one Interest.
type News struct {
	Type
	Happening Happening
	Sightings []Sighting
	// ServerTime comes with Following.
	ServerTime time.Time
	Why        string
}

// Sighting is the state of one object.
type Sighting struct {
	Namespace, Name string
	// Object is nil unless it was kept. It is not masked, and must not be changed.
	Object Object
	Gone   bool
}

// Informer follows changes.
type Informer interface {
	// Inform calls tell, in order, until ctx ends. It reconnects by itself.
	Inform(ctx context.Context, interest Interest, tell func(News))
}
