//go:build e2e

package e2e

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/podcause/podcause/report"
)

func testReleaseAfterFencing(t *testing.T) {
	requireFaults(t, "term")
	s := envIn(t, "term")
	// Each line of the shared file is a time and the node that appended it.
	writers := func() (nodes []string) {
		for line := range strings.Lines(string(readFile(t, filepath.Join(lab.dir, "disk", "writes")))) {
			_, node, _ := strings.Cut(strings.TrimSpace(line), " ")
			nodes = append(nodes, node)
		}
		return nodes
	}
	awaitWrites := func(n int) {
		t.Helper()
		want := len(writers()) + n
		must(t, poll(s.ctx, func() error {
			if len(writers()) < want {
				return errors.New("nothing writes to the shared file")
			}
			return nil
		}))
	}
	// The partitioned pod is still writing, so a release would be unsafe now.
	awaitWrites(1)
	old := s.uid("t11-0")
	s.lab("stop", "node2")
	must(t, s.err)

	admin(t).release(3, "-n", "term", "t11-0", "--yes")
	if r := admin(t).release(0, "-n", "term", "t11-0", "--yes", "--confirm", "node-fenced"); r.Outcome != report.Released || r.Pod.UID != old {
		t.Errorf("the result is %+v", r)
	}
	s.await("True", "get", "pod", "t11-0", "-o", `jsonpath={.status.conditions[?(@.type=="Ready")].status}`)
	node := s.nodeOf("t11-0")
	must(t, s.err)
	// Both would write every second, so a surviving writer would come between these lines.
	awaitWrites(4)
	if turns := slices.Compact(writers()); !slices.Equal(turns, []string{"node2", node}) {
		t.Errorf("the file was written by %v in turn, want node2 and then %s", turns, node)
	}
}
