// Package layers tests which packages may import which.
package layers

import (
	"go/build"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	root   = "../.."
	prefix = "github.com/podcause/podcause/"
)

// onlyImports names all that a package may import of ours.
var onlyImports = map[string][]string{
	"report":           nil,
	"internal/phrase":  nil,
	"internal/heading": {"report"},
	"internal/render":  {"report", "internal/heading", "internal/phrase"},
	"internal/mcp":     {"report", "internal/heading", "internal/login"},
	".":                {"report", "internal/investigate", "internal/source/cluster", "internal/source/files"},
	"internal/rule":    {"internal/evidence", "internal/phrase", "internal/podstate", "internal/specdiff", "report"},
}

// onlyImporters names who may import the packages that permit a write, make one, or run commands on a node.
var onlyImporters = map[string][]string{
	// Neither family knows the other.
	"internal/causes/crash": {"internal/causes"},
	"internal/causes/stuck": {"internal/causes", "internal/gate"},

	"internal/cli":         nil,
	"internal/gate":        {"internal/cli", "internal/remedy", "internal/source/cluster"},
	"internal/remedy":      {"internal/cli"},
	"internal/source/node": {"internal/cli"},
}

func packages(t *testing.T) map[string]*build.Package {
	t.Helper()
	all := map[string]*build.Package{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if name == "test" || name == "cmd" || name != "." && strings.ContainsAny(name[:1], "._") {
			return fs.SkipDir
		}
		if p, _ := build.ImportDir(filepath.Join(root, name), 0); len(p.GoFiles) > 0 {
			all[name] = p
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestImports(t *testing.T) {
	all := packages(t)
	for _, rules := range []map[string][]string{onlyImports, onlyImporters} {
		for name := range rules {
			if all[name] == nil {
				t.Errorf("a rule names %s, which is no package", name)
			}
		}
	}
	for name, p := range all {
		for _, path := range p.Imports {
			other, ours := strings.CutPrefix(path, prefix)
			if allowed, limited := onlyImports[name]; ours && limited && !slices.Contains(allowed, other) {
				t.Errorf("%s imports %s, and may import only %v", name, other, allowed)
			}
			if allowed, limited := onlyImporters[other]; ours && limited && !slices.Contains(allowed, name) {
				t.Errorf("%s imports %s, which only %v may", name, other, allowed)
			}
		}
	}
}

func TestJudgementHasNoClientAndNoClock(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", prefix+"internal/diagnose", prefix+"internal/causes", prefix+"internal/gate").Output()
	if err != nil {
		t.Fatal(err)
	}
	all := packages(t)
	for dep := range strings.FieldsSeq(string(out)) {
		if strings.HasPrefix(dep, "k8s.io/client-go") || strings.HasPrefix(dep, prefix+"internal/source/") {
			t.Errorf("the engine, a cause or the gate depends on %s", dep)
		}
		if name, ours := strings.CutPrefix(dep, prefix); ours {
			requireNoClock(t, all[name])
		}
	}
}

func TestEngineKnowsNoCause(t *testing.T) {
	if slices.Contains(packages(t)["internal/diagnose"].Imports, prefix+"internal/causes") {
		t.Error("the engine imports the causes, which it is to take as an argument")
	}
}

func requireNoClock(t *testing.T, p *build.Package) {
	t.Helper()
	for _, file := range p.GoFiles {
		path := filepath.Join(p.Dir, file)
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, call := range []string{"time.Now(", "time.Since(", "time.Until("} {
			if strings.Contains(string(text), call) {
				t.Errorf("%s calls %s)", path, call)
			}
		}
	}
}
