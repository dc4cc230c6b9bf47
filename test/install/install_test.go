//go:build e2e

package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFromSource(t *testing.T) {
	u := newUser(t)
	u.follow(t, "From source")
	if changed := u.run(t, "git", "status", "--porcelain"); changed != "" {
		t.Errorf("the install changed the clone:\n%s", changed)
	}
	useAndUninstall(t, u)
}

func TestFromArchive(t *testing.T) {
	u := newUser(t)
	u.run(t, "git", "remote", "remove", "origin")
	u.run(t, "git", "tag", "v1.2.3")
	u.run(t, "make", "dist", "TARGETS=host")
	first := u.read(t, "dist/checksums.txt")
	u.run(t, "touch", "README.md")
	u.run(t, "make", "dist", "TARGETS=host")
	if second := u.read(t, "dist/checksums.txt"); second != first {
		t.Errorf("two builds of one commit differ:\n%s%s", first, second)
	}
	checkDist(t, u, "v1.2.3")

	u.follow(t, "From an archive")
	checkUnpacked(t, filepath.Join(u.clone, "dist", "podcause"))
	if got := u.run(t, "kubectl", "podcause", "version"); !strings.HasPrefix(got, "kubectl-podcause v1.2.3 (") {
		t.Errorf("the build of tag v1.2.3 calls itself %q", got)
	}
	useAndUninstall(t, u)
}

// useAndUninstall does all that an install promises, whichever way it was made.
func useAndUninstall(t *testing.T, u user) {
	t.Run("demo", func(t *testing.T) {
		if got := u.run(t, "kubectl", "podcause", "demo"); !strings.Contains(got, "✗ ") || !strings.Contains(got, ", confirmed") {
			t.Errorf("the demo shows no confirmed incident:\n%s", got)
		}
	})
	t.Run("completion", func(t *testing.T) { checkCompletion(t, u) })
	t.Run("k9s", func(t *testing.T) { checkK9s(t, u) })
	t.Run("uninstall", func(t *testing.T) {
		u.follow(t, "Uninstall")
		for _, dir := range []string{u.bin, k9sPlugins(u)} {
			left, _ := os.ReadDir(dir)
			for _, file := range left {
				t.Errorf("%s is left in %s", file.Name(), dir)
			}
		}
	})
}
