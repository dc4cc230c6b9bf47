//go:build !e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// This reads the lab's tests as text, so that `make test` runs it without a lab.
func TestEveryLabTestIsInOnePhase(t *testing.T) {
	find := func(pattern string) (names []string) {
		paths, _ := filepath.Glob("*_test.go")
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, m := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
				names = append(names, string(m[1]))
			}
		}
		return slices.Sorted(slices.Values(names))
	}
	if got := find(`(?m)^func (Test\w*)\(`); !slices.Equal(got, []string{t.Name(), "TestLab", "TestMain"}) {
		t.Errorf("of %q, some run outside the phases; name a lab test testX, and list it in phases_test.go", got)
	}
	declared, listed := find(`(?m)^func (test[A-Z]\w*)\(`), find(`(?m)(?:^\s*|\{|\}, )\{(test[A-Z]\w*), `)
	if len(declared) == 0 || !slices.Equal(declared, listed) {
		t.Errorf("the lab's tests are\n%q\nand phases_test.go lists\n%q", declared, listed)
	}
}
