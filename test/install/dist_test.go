//go:build e2e

package install

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

type krewManifest struct {
	Metadata struct{ Name string }
	Spec     struct {
		Version   string
		Platforms []krewPlatform
	}
}

type krewPlatform struct {
	Bin, URI, SHA256 string
	Selector         metav1.LabelSelector
}

// checkDist holds the checksums and the krew manifest to the host's archive.
func checkDist(t *testing.T, u user, version string) {
	t.Helper()
	archive := "kubectl-podcause_" + version + "_" + platform + ".tar.gz"
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(u.read(t, "dist/"+archive))))
	if got, want := u.read(t, "dist/checksums.txt"), sum+"  "+archive+"\n"; got != want {
		t.Errorf("checksums.txt is %q, want %q", got, want)
	}

	var got, want krewManifest
	must(t, yaml.Unmarshal([]byte(u.read(t, "dist/krew/podcause.yaml")), &got))
	want.Metadata.Name, want.Spec.Version = "podcause", version
	want.Spec.Platforms = []krewPlatform{{
		Bin: "kubectl-podcause", URI: archive, SHA256: sum,
		Selector: metav1.LabelSelector{MatchLabels: map[string]string{"os": runtime.GOOS, "arch": runtime.GOARCH}},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the krew manifest (-want +got):\n%s", diff)
	}
}

func checkUnpacked(t *testing.T, dir string) {
	t.Helper()
	for _, name := range []string{"LICENSE", "README.md", "docs/install.md", "contrib/k9s/podcause.yaml"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			t.Errorf("the archive lacks %s", name)
		}
	}
	binary, err := elf.Open(filepath.Join(dir, "kubectl-podcause"))
	must(t, err)
	defer binary.Close()
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_INTERP || segment.Type == elf.PT_DYNAMIC {
			t.Errorf("the binary is not static: it has a %s segment", segment.Type)
		}
	}
}

// A stand-in for GoReleaser prints the version that it is given, which saves a build for each case.
func TestVersion(t *testing.T) {
	u := newUser(t)
	must(t, os.MkdirAll(u.bin, 0o755))
	must(t, os.WriteFile(filepath.Join(u.bin, "goreleaser"), []byte("#!/bin/sh\necho \"$VERSION\"\n"), 0o755))

	// Each step starts from the state that the one before left.
	for _, step := range []struct{ name, change, want string }{
		{"no tag and no remote", "git remote remove origin", "v0.0.0-snapshot-gCOMMIT"},
		{"a tag that is no version", "git tag nightly", "v0.0.0-snapshot-gCOMMIT"},
		{"a tag", "git tag v1.2.3", "v1.2.3"},
		{"an untracked file", "touch new.go", "v1.2.3-dirty"},
		{"past a tag", "git add new.go && git -c user.name=test -c user.email=test@example.com commit -m new", "v1.2.3-1-gCOMMIT"},
		{"inside another repository", "mv .git .. && git -C .. tag v9.9.9", "v0.0.0-snapshot"},
	} {
		u.run(t, "sh", "-ec", step.change)
		want := strings.ReplaceAll(step.want, "COMMIT", strings.TrimSpace(u.run(t, "git", "rev-parse", "--short", "HEAD")))
		if got := strings.TrimSpace(u.run(t, "make", "--silent", "dist")); got != want {
			t.Errorf("%s: the version is %q, want %q", step.name, got, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	u := newUser(t)
	for setting, want := range map[string]string{
		"TARGETS=linux":  "any of: linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64 windows_arm64",
		"VERSION=latest": "a version such as v1.2.3",
	} {
		out, err := u.command(t, "make", "dist", "TARGETS=host", setting).CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("make dist %s: %v, and no %q in:\n%s", setting, err, want, out)
		}
	}
}
