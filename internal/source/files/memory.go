package files

import (
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

// However small an object is in a file, it takes some memory. These constants bound the total.
const (
	// maxPods is past the 150,000 of the largest cluster that Kubernetes supports.
	maxPods = 200_000
	// maxDecodedPods bounds the overhead of the pods that are kept unpacked, which are the broken ones.
	maxDecodedPods = 10_000
	// leastPodBytes is less than any pod of a cluster takes as protobuf.
	leastPodBytes = 600
	// maxOtherBytes bounds the overhead of the objects that are neither pods nor Events.
	maxOtherBytes = 48 << 20
	maxCaptures   = 1000
	// entryBytes is what a map takes to hold an object.
	entryBytes = 300
)

// podOverhead is the memory that a pod takes beyond what its content accounts for. A table's row counts 1, and a complete pod 0.
func podOverhead(pod *corev1.Pod) int {
	containers := len(pod.Spec.Containers) + len(pod.Spec.InitContainers) + len(pod.Status.ContainerStatuses)
	return max(1+containers/8-pod.Size()/leastPodBytes, 0)
}

// overhead is the memory that an object takes beyond what its content accounts for. One from a cluster has next to none.
func overhead(object evidence.Object) int {
	fixed := int(reflect.TypeOf(object).Elem().Size()) + entryBytes //nolint:gosec // No type is that large.
	if sized, ok := object.(interface{ Size() int }); ok {
		return max(fixed-2*sized.Size(), 0)
	}
	return fixed
}

// drop notes that an object did not fit in memory, so that no list of its type counts as complete.
func (s *store) drop(t evidence.Type, hidesPods bool) {
	if _, known := evidence.ResourceOf(t); !known {
		t = evidence.Type{Kind: "other"}
	}
	if !s.dropped[t] {
		s.dropped[t] = true
		delete(s.complete, t)
		s.Limit(evidence.Limit{
			What: fmt.Sprintf("some %s objects in %s and after it", t.Kind, s.file), Why: "there are more than are kept; give one namespace at a time", HidesPods: hidesPods,
		})
	}
}
