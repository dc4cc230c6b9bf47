package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/podcause/podcause/internal/mcp"
	"github.com/podcause/podcause/report"
)

// apiServer serves empty pod lists, and forbids all else. Its clock gains a minute at each first contact.
func apiServer(t *testing.T) string {
	var contacts atomic.Int64
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.Header.Get("Authorization") != "Bearer good":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/version":
			w.Header().Set("Date", fmt.Sprintf("Mon, 02 Mar 2026 09:%02d:00 GMT", contacts.Add(1)))
		case r.URL.Path == "/api/v1/namespaces/shop/pods":
			fmt.Fprint(w, `{"kind":"PodList","apiVersion":"v1","items":[]}`)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func writeKubeconfig(t *testing.T, path, server, current, user string) {
	t.Helper()
	must(t, os.WriteFile(path, fmt.Appendf(nil, `
apiVersion: v1
kind: Config
current-context: %s
contexts: [{name: staging, context: {cluster: mock, user: me}}, {name: other, context: {cluster: none}}]
clusters: [{name: mock, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: me, user: %s}]
`, current, server, user), 0o600))
}

func TestEachCallConnectsAnewToTheSameContext(t *testing.T) {
	server := apiServer(t)
	c, kubeconfig := start(t, "-n", "shop")
	writeKubeconfig(t, kubeconfig, server, "staging", "{token: expired}")
	if text := c.fails("diagnose_cluster", nil); !strings.Contains(text, "log in again") {
		t.Errorf("got %q", text)
	}
	writeKubeconfig(t, kubeconfig, server, "other", "{token: good}")
	before, after := c.diagnose("diagnose_cluster", nil), c.diagnose("diagnose_cluster", nil)
	if after.Context != "staging" || after.ObservedAt.Sub(before.ObservedAt) != time.Minute {
		t.Errorf("want staging at two times, got %+v and %+v", before, after)
	}
}

func TestCredentialsLeaveTheProtocolAlone(t *testing.T) {
	const version = "client.authentication.k8s.io/v1"
	// The plugin reads its input to the end, which the protocol's never reaches.
	plugin := func(mode string) string {
		script := fmt.Sprintf(`cat; echo '{"apiVersion":%q,"kind":"ExecCredential","status":{"token":"good"}}'`, version)
		return fmt.Sprintf("{exec: {apiVersion: %s, interactiveMode: %s, command: sh, args: [-c, %q]}}", version, mode, script)
	}
	server := apiServer(t)
	c, kubeconfig := start(t, "-n", "shop")
	for _, e := range []struct{ user, says string }{
		{"{}", "rejected the credentials"},
		{plugin("Always"), "cannot support interactive mode"},
		{plugin("IfAvailable"), "Pods scanned: 0"},
	} {
		writeKubeconfig(t, kubeconfig, server, "staging", e.user)
		if text := textOf(c.call("diagnose_cluster", nil)); !strings.Contains(text, e.says) {
			t.Errorf("as %s: want %q, got %q", e.user, e.says, text)
		}
	}
}

func TestCallHasATimeLimit(t *testing.T) {
	c := serve(t, mcp.Options{Timeout: 20 * time.Millisecond}, func(ctx context.Context) (*report.Report, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	if text := c.fails("diagnose_cluster", nil); !strings.Contains(text, "no result within 20ms") {
		t.Errorf("got %q", text)
	}
}

// silentServer never answers. It tells when a request arrives, and when its client gives it up.
func silentServer(t *testing.T) (url string, events chan string) {
	events = make(chan string, 8)
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		events <- "arrived"
		<-r.Context().Done()
		events <- "dropped"
	}))
	t.Cleanup(server.Close)
	return server.URL, events
}

func TestCancellingDropsTheRequest(t *testing.T) {
	server, events := silentServer(t)
	c, kubeconfig := start(t, "--timeout=1h", "--request-timeout=1h")
	writeKubeconfig(t, kubeconfig, server, "staging", "{token: good}")
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-events; cancel() }()
	if _, err := c.CallTool(ctx, &sdk.CallToolParams{Name: "diagnose_cluster"}); ctx.Err() == nil {
		t.Fatalf("the call ended by itself: %v", err)
	}
	select {
	case <-events:
	case <-time.After(time.Minute):
		t.Error("the request outlived its call")
	}
	c.succeeds("explain_cause", nil)
}

func TestEndOfInputEndsAHungCall(t *testing.T) {
	const session = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"diagnose_cluster"}}
`
	var out strings.Builder
	var cancelled atomic.Bool
	err := mcp.Serve(t.Context(), fake{diagnose: func(ctx context.Context) (*report.Report, error) {
		<-ctx.Done()
		cancelled.Store(true)
		return nil, ctx.Err()
	}}, mcp.Options{Timeout: time.Hour}, strings.NewReader(session), &out)
	if err != nil || !cancelled.Load() || !strings.Contains(out.String(), `"serverInfo"`) {
		t.Errorf("error %v, cancelled %v, output %q", err, cancelled.Load(), &out)
	}
}
