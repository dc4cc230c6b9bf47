package evidence

import (
	"fmt"
	"strings"
	"testing"
)

// The literals are what version 1 files hold. They stay when a constant is reworded.
func TestStoredReasonsSurviveRewording(t *testing.T) {
	for stored, want := range map[string]string{
		"forbidden": Forbidden, "credentials rejected": Rejected, "timed out": TimedOut, "interrupted": Interrupted,
		"too many steps away": OutOfRounds, "not in the files": NotInFiles, "not in the snapshot": NotInSnapshot,
		"any other reason": "any other reason",
	} {
		answer := fmt.Sprintf(`{"query":{"verb":"version"},"state":"unknown","why":%q}`, stored)
		s := load(t, `{"kind":"PodcauseSnapshot","version":1,"now":"2026-03-02T09:00:00Z","answers":[`+answer+`]}`)
		if got, _ := s.Lookup(Query{Verb: ServerVersion}); got.Why != want {
			t.Errorf("%q loads as %q, want %q", stored, got.Why, want)
		}
		if again := saved(t, s); !strings.Contains(again, fmt.Sprintf(`"why":%q`, stored)) {
			t.Errorf("%q is saved again as %s", stored, again)
		}
	}
}
