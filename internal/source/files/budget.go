package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	maxTotalBytes = 32 << 30
	maxMembers    = 500_000
	// maxNesting counts layers of compression and of archives: a .tar.gz is two.
	maxNesting = 6
	// Past freeBytes, input may expand maxExpansion times. Logs expand some 30 times, and a run of zeros 1,000.
	freeBytes    = 64 << 20
	maxExpansion = 400
	// maxHeldBytes bounds what has to be read whole: a zip that is not a file.
	maxHeldBytes = 128 << 20
)

// errLimit ends the whole run, where any other error in an archive's member is only a gap.
var errLimit = errors.New("over the limit")

func overLimit(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errLimit, fmt.Sprintf(format, args...))
}

// errTimedOut ends the reading, and leaves what was read.
var errTimedOut = errors.New("reading the file took longer than --timeout; raise --timeout, or use --timeout 0 for no limit")

func stopReason(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errTimedOut
	}
	return ctx.Err()
}

// endsReading reports whether an error in a member ends the reading of its folder or archive.
func endsReading(err error) bool {
	return errors.Is(err, errLimit) || errors.Is(err, errTimedOut) || errors.Is(err, context.Canceled)
}

// readBudget counts what one run has read.
type readBudget struct {
	inputBytes, expandedBytes int64
	members                   int
	// stopped says why no more may be read, once that is so.
	stopped func() error
}

type countingReader struct {
	io.Reader
	budget *readBudget
	count  *int64
}

func (c countingReader) Read(p []byte) (int, error) {
	// The check comes first, so that it fails again for a reader that passed over one error.
	switch m := c.budget; {
	case max(m.inputBytes, m.expandedBytes) > maxTotalBytes:
		return 0, overLimit("the input holds more than %d GiB", maxTotalBytes>>30)
	case m.expandedBytes > freeBytes && m.expandedBytes > maxExpansion*m.inputBytes:
		return 0, overLimit("the input expands to more than %d times its size", maxExpansion)
	}
	if err := c.budget.stopped(); err != nil {
		return 0, err
	}
	n, err := c.Reader.Read(p)
	*c.count += int64(n)
	return n, err
}

// countInput counts bytes as they were given.
func (m *readBudget) countInput(r io.Reader) io.Reader { return countingReader{r, m, &m.inputBytes} }

// countExpanded counts bytes that come out of an archive.
func (m *readBudget) countExpanded(r io.Reader) io.Reader {
	return countingReader{r, m, &m.expandedBytes}
}

// checkTimeout reads what has been counted already, and takes long to parse.
func (m *readBudget) checkTimeout(r io.Reader) io.Reader { return countingReader{r, m, new(int64)} }

func (m *readBudget) addMember() error {
	if m.members++; m.members > maxMembers {
		return overLimit("the input has more than %d files", maxMembers)
	}
	return m.stopped()
}

func readWhole(r io.Reader, what string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxHeldBytes+1))
	if len(data) > maxHeldBytes {
		return nil, fmt.Errorf("%s can be at most %d MiB, and this one is larger", what, maxHeldBytes>>20)
	}
	return data, err
}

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
			What: fmt.Sprintf("some %s objects in %s and later files", t.Kind, s.file), Why: "there are too many to keep in memory; give one namespace at a time", HidesPods: hidesPods,
		})
	}
}
