//go:build e2e

package install

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const platform = runtime.GOOS + "_" + runtime.GOARCH

// user is someone with an empty home, a clone of the repository, and no cluster.
type user struct {
	home, clone string
	// bin is where the plugin gets installed.
	bin string
	env []string
}

func newUser(t *testing.T) user {
	t.Helper()
	// A space in every path shows up missing quotes.
	home := filepath.Join(t.TempDir(), "a home")
	u := user{home: home, clone: filepath.Join(home, "podcause"), bin: filepath.Join(home, ".local", "bin")}

	// The caller's PATH may hold an earlier install, which would hide a broken one.
	tools := filepath.Join(home, "tools")
	must(t, os.MkdirAll(tools, 0o755))
	for _, tool := range []string{"go", "git", "make", "goreleaser", "kubectl"} {
		path, err := exec.LookPath(tool)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(tools, tool)))
	}
	u.env = append(goSettings(t),
		"HOME="+home, "KUBECONFIG="+filepath.Join(home, "kubeconfig"), "GOBIN="+u.bin,
		"PATH="+u.bin+":"+tools+":/usr/bin:/bin")

	// Another account may own the checkout, and git's trust in it stays behind in the caller's home.
	gitconfig := fmt.Sprintf("[safe]\ndirectory = %q\ndirectory = %q\n", checkout, filepath.Join(checkout, ".git"))
	must(t, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitconfig), 0o644))
	must(t, os.Mkdir(u.clone, 0o755))
	u.run(t, "git", "clone", "--quiet", "--no-tags", "file://"+checkout, ".")
	// Go's telemetry would leave a process writing to the home while that is being removed.
	u.run(t, "go", "telemetry", "off")
	return u
}

// goSettings keeps Go's caches and its way to the module proxy, which a new home would lose.
func goSettings(t *testing.T) []string {
	t.Helper()
	names := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOTOOLCHAIN"}
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"env"}, names...)...).Output()
	must(t, err)
	var env []string
	for i, value := range strings.Split(string(out), "\n")[:len(names)] {
		env = append(env, names[i]+"="+value)
	}
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE"} {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// command runs in the clone. It goes through env, because os/exec would search the caller's PATH.
func (u user) command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "env", args...)
	cmd.Dir, cmd.Env = u.clone, u.env
	return cmd
}

// run returns the standard output of a command that must succeed.
func (u user) run(t *testing.T, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := u.command(t, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

// follow runs the first shell block under a heading of docs/install.md.
func (u user) follow(t *testing.T, heading string) {
	t.Helper()
	_, section, _ := strings.Cut(u.read(t, "docs/install.md"), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	_, block, _ := strings.Cut(section, "```sh\n")
	block, _, found := strings.Cut(block, "```")
	if !found {
		t.Fatalf("docs/install.md has no commands under %q", heading)
	}
	u.run(t, "sh", "-ec", strings.ReplaceAll(block, "linux_amd64", platform))
}

// read returns a file of the clone.
func (u user) read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(u.clone, name))
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
