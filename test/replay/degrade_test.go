package replay_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/podcause/podcause/internal/source/saved"
	"github.com/podcause/podcause/test/degrade"
	"github.com/podcause/podcause/test/recording"
)

// filesOf lists the recordings, real and synthetic, of the faults whose names match a pattern.
func filesOf(t *testing.T, pattern string) (paths []string) {
	t.Helper()
	for _, dir := range []string{recordings, synthetic} {
		for _, suffix := range []string{recording.Ext, ".*" + recording.Ext} {
			found, err := filepath.Glob(filepath.Join(dir, pattern+suffix))
			if err != nil {
				t.Fatal(err)
			}
			paths = append(paths, found...)
		}
	}
	if len(paths) == 0 {
		t.Fatalf("there is no recording of %s; `make record` makes it", pattern)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func TestLessEvidenceNeverSaysMore(t *testing.T) {
	for _, path := range filesOf(t, "*") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			snapshot := open(t, path)
			problems, err := degrade.Check(t.Context(), t.Name(), snapshot, saved.New(snapshot))
			if err != nil {
				t.Fatal(err)
			}
			for _, problem := range problems {
				t.Error(problem)
			}
		})
	}
}
