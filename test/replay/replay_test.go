// Package replay_test runs the engine over recordings of the real lab, and holds
// it to the expectations written in the fault files. It needs no cluster.
package replay_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/source/saved"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
	"github.com/podcause/podcause/test/recording"
)

const (
	faults     = "../e2e/faults"
	recordings = "../e2e/recordings"
	// synthetic holds edited recordings, of faults that the lab cannot have, beside their expectations.
	synthetic = "../e2e/synthetic"
)

func load(t *testing.T, dirs ...string) (all []expect.Fault) {
	t.Helper()
	for _, dir := range dirs {
		some, err := expect.Load(dir)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, some...)
	}
	return all
}

func open(t *testing.T, path string) *evidence.Snapshot {
	t.Helper()
	snapshot, err := recording.Load(path)
	if err != nil {
		t.Fatalf("%v; `make record` makes it", err)
	}
	return snapshot
}

// replay answers a query that the recording lacks from its other answers, or else as unknown.
// So a new rule needs no new recording, unless it changes what a recorded fault is reported as.
func replay(t *testing.T, snapshot *evidence.Snapshot) *report.Report {
	t.Helper()
	result, err := investigate.Run(t.Context(), investigate.Request{Source: saved.New(snapshot), Scope: snapshot.Scope, Rounds: investigate.NoRoundLimit})
	if err != nil {
		t.Fatal(err)
	}
	for _, q := range diagnose.Run(snapshot, causes.All()).Missing {
		t.Logf("the rules ask for %+v, which the recording lacks; `make record` adds it", q)
	}
	return result.Report
}

func TestRecordings(t *testing.T) { checkFolder(t, recordings, load(t, faults)) }

func TestSyntheticRecordings(t *testing.T) { checkFolder(t, synthetic, load(t, synthetic)) }

func checkFolder(t *testing.T, dir string, faults []expect.Fault) {
	checks := map[string]func(*report.Report) []string{}
	for _, f := range faults {
		checks[f.Name+recording.Ext] = f.Check
		if len(f.Deep) > 0 {
			checks[f.Name+".deep"+recording.Ext] = f.Deepened().Check
		}
		if len(f.Node) > 0 {
			checks[f.Name+".node"+recording.Ext] = f.Captured().Check
		}
		if len(f.Ghosts) > 0 {
			checks[f.Name+".ghosts"+recording.Ext] = f.CheckGhosts
		}
	}
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			for _, problem := range check(replay(t, open(t, filepath.Join(dir, name)))) {
				t.Error(problem)
			}
		})
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if checks[file.Name()] == nil && filepath.Ext(file.Name()) != ".yaml" {
			t.Errorf("%s belongs to no fault file; delete it", file.Name())
		}
	}
}

func TestDemoRecording(t *testing.T) {
	data, err := os.ReadFile("../../internal/cli/demo.json")
	snapshot, loadErr := evidence.Load(bytes.NewReader(data))
	if err := errors.Join(err, loadErr); err != nil {
		t.Fatal(err)
	}
	r := replay(t, snapshot)
	if n := len(r.Incidents); n < 8 || n > 12 {
		t.Errorf("the demo has %d incidents; want 8 to 12", n)
	}
	for _, problem := range expect.Merge(load(t, faults)...).Captured().CheckReported(r) {
		t.Error(problem)
	}
}

func TestFaultsNameKnownCauses(t *testing.T) {
	all := expect.Merge(load(t, faults, synthetic)...)
	for _, w := range slices.Concat(all.Wants, all.Deep, all.Node, all.Ghosts, all.Silent) {
		for _, cause := range w.Causes {
			if !slices.ContainsFunc(causes.Catalogue(), func(doc report.CauseDoc) bool { return doc.ID == cause }) {
				t.Errorf("%s: %s is not in the catalogue", w.Object, cause)
			}
		}
	}
}
