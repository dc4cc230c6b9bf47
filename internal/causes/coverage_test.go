package causes_test

import (
	"slices"
	"testing"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/test/expect"
	"github.com/podcause/podcause/test/fixture"
)

func TestCatalogueIsCovered(t *testing.T) {
	for _, c := range causes.All() {
		t.Run(string(c.ID), func(t *testing.T) {
			path, found := fixture.Of(".", c.ID)
			if !found {
				t.Fatalf("it has no fixture. Write testdata/%s.txtar beside its rule, with these lines and a pod section for each pod, "+
					"and run `make docs`. docs/fixtures.md has the format.\n# want: shop/POD %[1]s\n# silent: shop/OTHER-POD %[1]s", c.ID)
			}
			f, err := fixture.Load(path)
			if err != nil {
				t.Fatal(err)
			}
			result, err := f.Diagnose(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			trials, err := expect.Trials(t.Context(), result.Snapshot, f)
			if err != nil {
				t.Fatal(err)
			}
			if !slices.ContainsFunc(f.Expect.Wants, func(w expect.Want) bool { return w.Only(c.ID) }) {
				t.Errorf("%s does not want it; add `# want: shop/POD %s`", path, c.ID)
			}
			nearMisses := slices.DeleteFunc(f.Expect.Silent, func(w expect.Want) bool { return !w.Only(c.ID) })
			tried := func(w expect.Want) bool { return slices.ContainsFunc(trials, w.Concerns) }
			switch {
			case len(nearMisses) == 0:
				t.Errorf("%s has no near miss; add a pod that looks alike and has another cause, and `# silent: shop/OTHER-POD %s`", path, c.ID)
			// A cause that seeks its own subjects is put to the test by any object.
			case c.Seek == nil && !slices.ContainsFunc(nearMisses, tried):
				t.Errorf("%s: the rule is never run on its near miss; give that object a symptom that the cause's On names", path)
			}
		})
	}
}
