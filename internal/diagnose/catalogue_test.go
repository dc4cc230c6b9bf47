package diagnose

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/podcause/podcause/report"
)

func TestEveryCauseIsWhole(t *testing.T) {
	var ids []report.Cause
	for _, c := range All {
		if slices.Contains(ids, c.ID) {
			t.Errorf("%s is listed twice", c.ID)
		}
		ids = append(ids, c.ID)
		if c.Doc.Title == "" || c.Doc.Meaning == "" || c.Doc.Confirm == "" || c.Doc.Fix == "" || c.On == 0 || c.Check == nil {
			t.Errorf("%s lacks prose, a symptom or a rule", c.ID)
		}
		if _, err := os.Stat(strings.ReplaceAll(string(c.ID), "-", "_") + ".go"); err != nil {
			t.Errorf("%s has no file of its own: %v", c.ID, err)
		}
	}
	for _, c := range All {
		for _, vaguer := range c.Explains {
			if i := slices.Index(ids, vaguer); i < 0 || slices.Contains(All[i].Explains, c.ID) {
				t.Errorf("%s explains %s, which is unknown or explains it back", c.ID, vaguer)
			}
		}
	}
}

func TestFamiliesAreContiguous(t *testing.T) {
	var families []string
	for _, doc := range Catalogue() {
		families = append(families, doc.Family)
	}
	if got, want := slices.Compact(families), []string{stuckFamily, crashFamily, eitherFamily}; !slices.Equal(got, want) {
		t.Errorf("the list runs through the families %q, want %q", got, want)
	}
}
