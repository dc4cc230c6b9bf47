//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// loadImage builds the Dockerfile, and gives node1 the result as podcause:dev.
// The lab has no registry, so busybox with the host's Go stands in for the golang image.
func loadImage(t *testing.T) {
	t.Helper()
	work := t.TempDir()
	buildah := func(args ...string) string {
		t.Helper()
		args = append([]string{"--storage-driver=vfs", "--root", work + "/store", "--runroot", work + "/run"}, args...)
		out, err := output(exec.CommandContext(t.Context(), "buildah", args...))
		must(t, err)
		return out
	}
	build := []string{"build", "--isolation=chroot", "--pull-never", "--build-arg=GO_IMAGE=localhost/go", "--tag=podcause:dev"}
	env := []string{"config", "--env=GOPROXY=off", "--env=GOTOOLCHAIN=local"}
	for _, name := range []string{"GOROOT", "GOMODCACHE", "GOCACHE"} {
		dir, err := output(exec.CommandContext(t.Context(), "go", "env", name))
		must(t, err)
		build, env = append(build, "--volume="+dir+":"+dir), append(env, "--env="+name+"="+dir)
		if name == "GOROOT" {
			env = append(env, "--env=PATH=/bin:"+dir+"/bin")
		}
	}
	base := buildah("from", "scratch")
	buildah("copy", base, filepath.Join(lab.dir, "busybox"), "/")
	buildah(append(env, base)...)
	buildah("commit", base, "localhost/go")
	buildah(append(build, "../..")...)

	// A node sees the lab's folder.
	archive := filepath.Join(lab.dir, "podcause.tar")
	defer os.Remove(archive)
	buildah("push", "localhost/podcause:dev", "docker-archive:"+archive+":podcause:dev")
	s := envIn(t, "default")
	s.lab(strings.Fields("on node1 ctr -n k8s.io images import " + archive)...)
	must(t, s.err)
}
