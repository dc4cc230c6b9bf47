// Package finds is the meeting point of the readers of files and the source that
// answers queries from what they found.
package finds

import (
	"time"

	"github.com/podcause/podcause/internal/evidence"
)

// Sink takes what a reader finds, in the order of the input.
type Sink interface {
	// Object takes one object, with the Go type of evidence.NewObject for a Get of
	// its type. Of two with one name the later wins, unless its form is poorer.
	Object(t evidence.Type, object evidence.Object, form evidence.Form)
	// Whole says that every object of a type in a namespace, or in all of them when
	// that is empty, has been given. Only then does a missing one not exist.
	Whole(t evidence.Type, namespace string)
	// Log takes one run's output.
	Log(of LogOf, lines []evidence.LogLine)
	// KubeletLog takes lines of a kubelet's log. The node is empty when it is not known.
	KubeletLog(node string, lines []string)
	// Capture takes the output of the node script.
	Capture(text string)
	// Time takes a moment at which the input is known to have been made, and a few
	// words on how that is known.
	Time(at time.Time, how string)
	// Limit takes something that the input cannot show, or a part that could not be read.
	Limit(limit evidence.Limit)
	// Doubt takes a reason to think that a pod is broken, which the rest of the input may settle.
	Doubt(doubt Doubt)
	// Cluster names the cluster that the next finds are from. It is empty when the input does not say.
	Cluster(name string)
}

// Doubt is a limit that holds unless the pod is shown further on in the same text, or is seen to be broken.
type Doubt struct {
	// Namespace is empty when it is not known, and so is the limit's Pod.
	Namespace string
	Limit     evidence.Limit
	SettledBy Sight
}

// Sight is what settles a doubt wherever it is in the input.
type Sight int8

const (
	// NoSight is for word that the pod is not well, which an earlier sight cannot refute.
	NoSight Sight = iota
	// AnySight is for a pod that is only mentioned.
	AnySight
	// FullSight is a description, JSON or YAML.
	FullSight
)

// LogOf says whose log it is. What is not known is empty.
type LogOf struct {
	Namespace, Pod, Container string
	Previous                  bool
}
