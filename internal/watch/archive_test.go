package watch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

func TestArchiveKeepsTheNewestWithinItsLimit(t *testing.T) {
	const limit = 1000
	dir := filepath.Join(t.TempDir(), "new", "folder")
	archive, err := OpenArchive(dir, limit)
	if err != nil {
		t.Fatal(err)
	}
	foreign := filepath.Join(dir, "podcause-notes.json.gz")
	if err := os.WriteFile(foreign, make([]byte, 2*limit), 0o600); err != nil {
		t.Fatal(err)
	}
	change := report.Change{Time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Incident: report.Incident{ID: "0123abcd", Cause: "oom-killed"}}
	var paths []string
	for range 30 {
		change.Time = change.Time.Add(time.Minute)
		path, err := archive.keep(change, evidence.NewSnapshot(evidence.Scope{}))
		if err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	var total int64
	for i, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err == nil:
			total += info.Size()
		case total > 0 || i == len(paths)-1:
			t.Errorf("%s went before an older one", path)
		}
	}
	if total > limit || total < limit/2 {
		t.Errorf("it holds %d bytes", total)
	}

	archive.limit = 10
	if _, err := archive.keep(change, evidence.NewSnapshot(evidence.Scope{})); err == nil {
		t.Error("a snapshot above the limit was kept")
	}
	for _, path := range []string{foreign, paths[len(paths)-1]} {
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
}
