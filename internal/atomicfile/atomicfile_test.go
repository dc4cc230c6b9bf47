package atomicfile

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestFailedWriteLeavesTheOldFileAndNoDraft(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "snap.json")
	if err := cmp.Or(Probe(dir), Replace(path, Bytes([]byte("old")))); err != nil {
		t.Fatal(err)
	}
	full := errors.New("the disk is full")
	err := Replace(path, func(w io.Writer) error { return cmp.Or(Bytes([]byte("half"))(w), full) })
	text, _ := os.ReadFile(path)
	files, _ := os.ReadDir(dir)
	if !errors.Is(err, full) || string(text) != "old" || len(files) != 1 {
		t.Errorf("got %v, the text %q and the files %v", err, text, files)
	}
}
