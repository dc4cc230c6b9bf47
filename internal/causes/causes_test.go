package causes

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

func TestEveryCauseIsWhole(t *testing.T) {
	var ids []report.Cause
	for _, c := range All() {
		if slices.Contains(ids, c.ID) {
			t.Errorf("%s is listed twice", c.ID)
		}
		ids = append(ids, c.ID)
		if c.Doc.Title == "" || c.Doc.Meaning == "" || c.Doc.Confirm == "" || c.Doc.Fix == "" || c.On == 0 || c.Check == nil {
			t.Errorf("%s lacks prose, a symptom or a rule", c.ID)
		}
		file := strings.ReplaceAll(string(c.ID), "-", "_") + ".go"
		if found, _ := filepath.Glob("*/" + file); len(found) == 0 && c.ID != rule.Undetermined {
			t.Errorf("%s has no file of its own, which is to be named %s", c.ID, file)
		}
	}
	for _, c := range All() {
		for _, vaguer := range c.Explains {
			if i := slices.Index(ids, vaguer); i < 0 || slices.Contains(All()[i].Explains, c.ID) {
				t.Errorf("%s explains %s, which is unknown or explains it back", c.ID, vaguer)
			}
		}
	}
}
