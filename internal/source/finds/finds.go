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
}

// LogOf says whose log it is. What is not known is empty.
type LogOf struct {
	Namespace, Pod, Container string
	Previous                  bool
}
