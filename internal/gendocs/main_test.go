package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/report"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate(t.Context(), causes.Catalogue())
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		got, err := os.ReadFile(root + path)
		if err != nil {
			t.Errorf("%v; run `make docs`", err)
		} else if diff := cmp.Diff(strings.ReplaceAll(string(got), "\r\n", "\n"), want); diff != "" {
			t.Errorf("%s is stale; run `make docs`:\n%s", path, diff)
		}
	}
	for _, path := range leftovers(files) {
		t.Errorf("%s belongs to no cause; run `make docs`", path)
	}
}

func TestCauseWithoutFixture(t *testing.T) {
	files, err := generate(t.Context(), []report.CauseDoc{{ID: "brand-new", Family: "Either", Title: "New"}})
	if err != nil {
		t.Fatal(err)
	}
	if page := files[pagesDir+"brand-new.md"]; page == "" || strings.Contains(page, "Example") {
		t.Errorf("want a page with no example, got %q", page)
	}
	if !strings.Contains(files["docs/causes.md"], "| New | no |") {
		t.Errorf("the index does not say that it never ran on a lab:\n%s", files["docs/causes.md"])
	}
	if left := leftovers(files); !slices.Contains(left, pagesDir+"oom-killed.md") || !slices.Contains(left, examplesDir+"oom-killed.txt") {
		t.Errorf("the files of other causes are not left over: %v", left)
	}
}
