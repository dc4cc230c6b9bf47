package reports

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/degrade"
)

func (c *cluster) refs() (refs []report.Ref) {
	for t, objects := range c.objects {
		for _, o := range objects {
			refs = append(refs, t.Ref(o.GetNamespace(), o.GetName()))
		}
	}
	return refs
}

func (c *cluster) typeOf(ref report.Ref) (found evidence.Type) {
	for t := range c.objects {
		if t.Ref(ref.Namespace, ref.Name) == ref {
			found = t
		}
	}
	return found
}

// eachFixture runs a subtest for every fixture.
func eachFixture(t *testing.T, test func(t *testing.T, c *cluster, comment string)) {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			test(t, newCluster(t, archive.Files), string(archive.Comment))
		})
	}
}

func TestLessEvidenceNeverSaysMore(t *testing.T) {
	eachFixture(t, func(t *testing.T, c *cluster, comment string) {
		problems, err := degrade.Check(t.Context(), t.Name(), c.diagnose(t, comment).Snapshot, c)
		if err != nil {
			t.Fatal(err)
		}
		for _, problem := range problems {
			t.Error(problem)
		}
	})
}
