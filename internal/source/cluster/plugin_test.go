//go:build unix

package cluster

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/podcause/podcause/internal/evidence"
)

// The credential plugins in these tests are shell scripts.

func TestASlowLoginIsNotCut(t *testing.T) {
	t.Parallel()
	host := serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		equal(t, "credentials", r.Header.Get("Authorization"), "Bearer fresh")
		respond(w, asJSON(podList("", "api")))
	})
	config := withPlugin(host, "sh", "-c",
		`sleep 2; echo '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"fresh"}}'`)
	config.Timeout = 1900 * time.Millisecond
	f := fake{t: t, Source: sourceFor(t, config, Options{})}
	equal(t, "answer", summarize(f.ask(podQuery(evidence.List, ""))), "present api")
}

func TestAFailingPluginRunsOnce(t *testing.T) {
	runs := filepath.Join(t.TempDir(), "runs")
	s := sourceFor(t, withPlugin(serveTLS(t, http.NotFound), "sh", "-c", `echo run >>"$0"; exit 1`, runs), Options{})
	_, err := s.Fetch(t.Context(), []evidence.Query{podQuery(evidence.Get, "a"), podQuery(evidence.Get, "b")})
	if !strings.Contains(fmt.Sprint(err), "cannot get credentials") {
		t.Errorf("got %v, want the plugin's failure", err)
	}
	equal(t, "runs", string(must(os.ReadFile(runs))), "run\n")
}

func TestALoginCanBeInterrupted(t *testing.T) {
	t.Parallel()
	prompt := filepath.Join(t.TempDir(), "prompt")
	if err := os.WriteFile(prompt, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	// The plugin waits until the test's files are removed.
	s := sourceFor(t, withPlugin(serveTLS(t, http.NotFound), "sh", "-c", `exec 2>&-; while [ -e "$0" ]; do sleep 1; done`, prompt), Options{})
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(brief, cancel)
	q := podQuery(evidence.Get, "api")
	equal(t, "reason", must(s.Fetch(ctx, []evidence.Query{q}))[q].Why, evidence.Interrupted)
}
