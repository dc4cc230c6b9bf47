//go:build e2e

package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
	"github.com/podcause/podcause/test/recording"
)

func testFaults(t *testing.T) {
	for _, f := range faults {
		t.Run(f.Name, func(t *testing.T) {
			want, saved := requireFaults(t, f.Name), snapshotPath(t)
			r := admin(t).diagnose("-n", f.Name, "--save", saved)
			failOn(t, want.Check(r))
			if !r.Complete {
				t.Errorf("an administrator's run is incomplete: %v", r.Gaps)
			}
			saveRecording(t, saved, f.Name)
		})
	}
}

// One fault must not be blamed for, or hidden by, another in the same cluster.
func testWholeCluster(t *testing.T) {
	var names []string
	for _, f := range faults {
		names = append(names, f.Name)
	}
	want := requireFaults(t, names...)
	failOn(t, want.Check(admin(t).diagnose("-A")))
}

func testDeepAdmission(t *testing.T) {
	for _, f := range faults {
		if len(f.Deep) == 0 {
			continue
		}
		t.Run(f.Name, func(t *testing.T) {
			want, saved := requireFaults(t, f.Name).Deepened(), snapshotPath(t)
			before := deletionFields(t, f.Name)
			failOn(t, want.Check(admin(t).diagnose("-n", f.Name, "--deep=admission", "--save", saved)))
			if diff := cmp.Diff(before, deletionFields(t, f.Name)); diff != "" {
				t.Errorf("the dry runs changed pods (-before +after):\n%s", diff)
			}
			saveRecording(t, saved, f.Name+".deep")
		})
	}
}

// deletionFields is all that a dry run which was not dry would change.
func deletionFields(t *testing.T, namespace string) string {
	t.Helper()
	s := envIn(t, namespace)
	fields := s.kubectl("get", "pods", "-o", `jsonpath={range .items[*].metadata}`+
		`{.name} {.uid} {.finalizers} {.deletionTimestamp} {.deletionGracePeriodSeconds} {.labels}{"\n"}{end}`)
	must(t, s.err)
	return fields
}

func testShutdownIsDescribed(t *testing.T) {
	requireFaults(t, "grace")
	r := admin(t).diagnose("-n", "grace", "web")
	if len(r.Incidents) != 1 || r.Incidents[0].Affected[0].Deletion == nil {
		t.Fatalf("want one incident about a deletion, got %+v", r.Incidents)
	}
	got := r.Incidents[0].Affected[0].Deletion
	if got.BegunBy == "" || got.GracePeriodSeconds != 58 || !got.Deadline.After(r.ObservedAt) {
		t.Errorf("want an eviction with some of its 58 seconds left, got %+v", got)
	}
	if !slices.ContainsFunc(got.Endpoints, func(e report.Endpoint) bool { return e.Service == "storefront" && e.Terminating }) {
		t.Errorf("want a terminating endpoint of storefront, got %+v", got.Endpoints)
	}
}

// scrubbed loads a snapshot without what it says about the host, and about other pods than those that
// keptPods returns. That must not change the report.
func scrubbed(t *testing.T, path string, keptPods func(*evidence.Snapshot) []string) *evidence.Snapshot {
	t.Helper()
	s, err := evidence.Load(bytes.NewReader(readFile(t, path)))
	must(t, err)
	// The report on a node is about all of its pods.
	if recording.Scrub(s); !slices.ContainsFunc(s.Scope.Targets, func(target evidence.Target) bool { return target.Kind == "Node" }) {
		recording.Abridge(s, keptPods(s))
	}
	var saved bytes.Buffer
	must(t, s.Save(&saved))
	before := offline(t).diagnose("-f", path)
	must(t, os.WriteFile(path, saved.Bytes(), 0o600))
	if diff := cmp.Diff(before, offline(t).diagnose("-f", path)); diff != "" {
		t.Errorf("scrubbing changed the report (-before +after):\n%s", diff)
	}
	return s
}

// saveRecording makes a snapshot a recording, under -record and only if its test passed.
func saveRecording(t *testing.T, snapshot, name string) {
	t.Helper()
	if !*record {
		return
	}
	fault, _, _ := strings.Cut(name, ".")
	text, err := recording.Encode(scrubbed(t, snapshot, func(s *evidence.Snapshot) []string {
		return recording.PodUIDs(s, expect.Fault{Name: fault}.Owns)
	}))
	if must(t, err); !t.Failed() {
		must(t, os.WriteFile(filepath.Join("recordings", name+recording.Ext), text, 0o644))
	}
}
