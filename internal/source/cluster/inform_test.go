package cluster

import (
	"context"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/podcause/podcause/internal/evidence"
)

func TestInformListsAndThenWatchesFromThatVersion(t *testing.T) {
	f := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", acceptJSON)
		switch query := r.URL.Query(); {
		case !query.Has("watch"):
			_, _ = io.WriteString(w, `{"metadata":{"resourceVersion":"7"},"items":[{"metadata":{"name":"listed"}}]}`)
		case query.Get("resourceVersion") == "7":
			_, _ = io.WriteString(w, `{"type":"ADDED","object":{"metadata":{"name":"added","resourceVersion":"8"}}}`)
		}
	})
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	var names []string
	spec := evidence.WatchSpec{Type: evidence.Pods.Type, Keep: func(evidence.Object, time.Time) bool { return true }}
	f.Inform(ctx, spec, func(e evidence.WatchEvent) {
		for _, o := range e.Objects {
			names = append(names, o.Name)
		}
		if e.EventType == evidence.Changed {
			cancel()
		}
	})
	if want := []string{"listed", "added"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}
