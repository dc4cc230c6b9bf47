//go:build e2e

package e2e

import (
	"os"
	"testing"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

func testDemo(t *testing.T) {
	want, saved := requireFaults(t, "crash", "term").Captured(), snapshotPath(t)
	r := admin(t).diagnose(concat(captureByPod, "-A", "-l", "demo=yes", "--save", saved)...)
	checkNoCapturePod(t)
	failOn(t, want.CheckReported(r))
	causes := map[report.Cause]bool{}
	var uids []string
	for _, a := range expect.Entries(r) {
		causes[a.Cause] = true
		if a.Deletion != nil && a.Kind == "Pod" {
			uids = append(uids, a.UID)
		}
	}
	if len(causes) < 8 || len(causes) > 12 || !causes["dependency-down"] || !causes["node-unreachable"] || !causes["cgroup-frozen"] {
		t.Errorf("the demo needs 8 to 12 causes, from both families and from a node; got %v", causes)
	}

	scrubbed(t, saved, func(*evidence.Snapshot) []string { return uids })
	demo := readFile(t, saved)
	if len(demo) > 400_000 {
		t.Errorf("the demo would add %d bytes to the binary; want under 400 kB", len(demo))
	}
	if *recordDemo && !t.Failed() {
		must(t, os.WriteFile("../../internal/cli/demo.json", demo, 0o644))
	}
}
