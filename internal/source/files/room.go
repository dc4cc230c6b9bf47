package files

import (
	"fmt"
	"reflect"

	"github.com/podcause/podcause/internal/evidence"
)

// However small an object is in a file, it takes room in memory. These bound that room, and are far
// past what the 150,000 pods of the largest cluster that Kubernetes supports come to.
const (
	maxPods = 300_000
	// maxLivePods bounds the pods that are kept unpacked, which are the broken ones.
	maxLivePods = 20_000
	// maxOtherBytes counts the fixed size of each object that is neither a pod nor an Event.
	maxOtherBytes = 48 << 20
	maxCaptures   = 1000
	// entryBytes is what a map takes to hold an object.
	entryBytes = 300
)

func fixedSize(object evidence.Object) int {
	return int(reflect.TypeOf(object).Elem().Size()) + entryBytes //nolint:gosec // No type is that large.
}

// drop notes that an object had no room, so that no list of its type counts as whole.
func (s *store) drop(t evidence.Type, hidesPods bool) {
	if _, known := evidence.ResourceOf(t); !known {
		t = evidence.Type{Kind: "other"}
	}
	if !s.dropped[t] {
		s.dropped[t] = true
		delete(s.whole, t)
		s.Limit(evidence.Limit{
			What: fmt.Sprintf("some %s objects in %s and after it", t.Kind, s.file), Why: "there are more than are kept; give one namespace at a time", HidesPods: hidesPods,
		})
	}
}
