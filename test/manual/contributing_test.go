package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	newFile = regexp.MustCompile("(?s)\n`(internal/[^`]+)`:\n\n```\\w+\n(.*?)```")
	newLine = regexp.MustCompile("Add `(\\w+,)` to `All` in `([^`]+)`, above `(\\w+,)`")
)

// TestContributingAddsACause follows CONTRIBUTING.md in a copy of the source.
func TestContributingAddsACause(t *testing.T) {
	dir, guide := t.TempDir(), pages(t)[root+"CONTRIBUTING.md"]
	for _, folder := range []string{"internal", "report", "test"} {
		must(t, os.CopyFS(filepath.Join(dir, folder), os.DirFS(root+folder)))
	}
	read := func(path string) string {
		data, err := os.ReadFile(path)
		must(t, err)
		return string(data)
	}
	write := func(path, text string) { must(t, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o644)) }
	write("go.mod", read(root+"go.mod"))
	write("go.sum", read(root+"go.sum"))

	files, line := newFile.FindAllStringSubmatch(guide, -1), newLine.FindStringSubmatch(guide)
	if len(files) != 2 || line == nil {
		t.Fatalf("want two files and one line, got %d files and the line %q", len(files), line)
	}
	for _, file := range files {
		write(file[1], file[2])
	}
	if list := read(root + line[2]); !strings.Contains(list, line[1]) {
		write(line[2], strings.Replace(list, line[3], line[1]+"\n\t"+line[3], 1))
	}

	for _, args := range [][]string{{"generate", "./internal/gendocs"}, {"test", "-vet=off", "-skip", "LessEvidence", "./internal/causes/..."}} {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, out)
		}
	}
	id := strings.TrimSuffix(filepath.Base(files[0][1]), ".txtar")
	if page := read(filepath.Join(dir, "docs/causes", id+".md")); !strings.Contains(page, id+", likely") {
		t.Errorf("the new cause's page has no example of it:\n%s", page)
	}
}
