package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/podcause/podcause/internal/evidence"
)

func TestProgressShowsOnlyOnASlowRunAtATerminal(t *testing.T) {
	for _, c := range []struct {
		screen screen
		takes  time.Duration
		want   string
	}{
		{screen{width: 80, live: true}, 900 * time.Millisecond, ""},
		{screen{width: 80}, time.Minute, ""},
		{screen{width: 80, live: true}, 1500 * time.Millisecond, eraseLine + "1s: reading logs in shop" + eraseLine},
		{screen{width: 12, live: true}, 1500 * time.Millisecond, eraseLine + "1s: reading" + eraseLine},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got strings.Builder
			_, p := startProgress(t.Context(), &got, c.screen, time.Second)
			p.update([]evidence.Query{{Verb: evidence.ReadLog, Namespace: "shop"}})
			time.Sleep(c.takes)
			p.erase()
			if got.String() != c.want {
				t.Errorf("%+v for %s: got %q, want %q", c.screen, c.takes, &got, c.want)
			}
		})
	}
}
