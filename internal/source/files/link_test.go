//go:build unix

package files

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLinksAreNotFollowed(t *testing.T) {
	outside, dir := tree{"pod.json": healthy}.folder(t), tree{"pod.yaml": crashing}.folder(t)
	for name, target := range map[string]string{"file.json": filepath.Join(outside, "pod.json"), "folder": outside} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	if a := scan(must(Read(t.Context(), Options{Paths: []string{dir}})).Source); a.Scanned != 1 {
		t.Errorf("read %d pods", a.Scanned)
	}
}
