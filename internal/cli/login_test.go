//go:build unix

package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

const (
	prompt = "Enter your code: "
	// thinking outlasts the runs' time limits, and two ticks of the progress line.
	thinking = 3500 * time.Millisecond

	// The plugin's token is whatever is typed. With no keyboard it waits, as for a browser.
	pluginScript = `if [ -t 0 ]; then printf '` + prompt + `' >&2; read -r code || exit 1; else sleep 4; code=fresh; fi
printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}' "$code"`

	pluginConfig = `
apiVersion: v1
kind: Config
current-context: staging
contexts: [{name: staging, context: {cluster: mock, user: sso, namespace: shop}}]
clusters: [{name: mock, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: sso, user: {exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: IfAvailable, command: sh, args: [-c, %q]}}}]
`
)

// session is podcause at a terminal, logging in to the mock cluster.
type session struct {
	t        *testing.T
	cmd      *exec.Cmd
	terminal *os.File
	closed   chan struct{}

	mu    sync.Mutex
	shown strings.Builder
}

// startSession serves a cluster for which the token "stale" is too old to read a log.
func startSession(t *testing.T, args ...string) *session {
	t.Parallel()
	dir := t.TempDir()
	cluster := mockCluster("", filepath.Join(dir, "waiting"))
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer stale" && strings.HasSuffix(r.URL.Path, "/log") {
			// The progress line is on the screen by now.
			time.Sleep(1100 * time.Millisecond)
			refuse(w, http.StatusUnauthorized, "Unauthorized")
			return
		}
		cluster(w, r)
	}))
	t.Cleanup(server.Close)
	config := filepath.Join(dir, "kubeconfig")
	if err := os.WriteFile(config, fmt.Appendf(nil, pluginConfig, server.URL, pluginScript), 0o600); err != nil {
		t.Fatal(err)
	}

	s := &session{t: t, cmd: exec.CommandContext(t.Context(), "kubectl-podcause", args...), closed: make(chan struct{})}
	s.cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "KUBECONFIG=" + config, "TERM=xterm", "NO_COLOR=1"}
	var err error
	if s.terminal, err = pty.StartWithAttrs(s.cmd, &pty.Winsize{Rows: 50, Cols: 200}, &syscall.SysProcAttr{Setsid: true, Setctty: true}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.terminal.Close() })
	go func() {
		defer close(s.closed)
		_, _ = io.Copy(s, s.terminal)
	}()
	return s
}

func (s *session) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.Write(p)
}

func (s *session) screen() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.String()
}

func (s *session) await(text string, times int) {
	s.t.Helper()
	for late := time.After(time.Minute); strings.Count(s.screen(), text) < times; {
		select {
		case <-time.After(10 * time.Millisecond):
			continue
		case <-s.closed:
		case <-late:
		}
		if strings.Count(s.screen(), text) < times {
			s.t.Fatalf("%q was not shown %d times in:\n%q", text, times, s.screen())
		}
	}
}

// answerSlowly checks that the nth prompt has a line to itself, and stays.
func (s *session) answerSlowly(n int) {
	s.t.Helper()
	s.await(prompt, n)
	time.Sleep(thinking)
	before, untouched := strings.CutSuffix(s.screen(), prompt)
	if !untouched || before != "" && !strings.HasSuffix(before, "\n") && !strings.HasSuffix(before, eraseLine) {
		s.t.Fatalf("the prompt does not stand alone in:\n%q", s.screen())
	}
	fmt.Fprintln(s.terminal, "fresh")
}

func (s *session) exits(code exitCode) {
	s.t.Helper()
	_ = s.cmd.Wait()
	if got := s.cmd.ProcessState.ExitCode(); got != int(code) {
		s.t.Errorf("exit code %d, want %d, after:\n%s", got, code, s.screen())
	}
}

const logLine = "the ledger refused"

func TestADiagnosisWaitsForALogin(t *testing.T) {
	s := startSession(t, "--timeout=3s", "--request-timeout=3s")
	s.answerSlowly(1)
	s.await(logLine, 1)
	s.exits(exitIncidents)
}

func TestADiagnosisWaitsForASecondLogin(t *testing.T) {
	s := startSession(t, "--timeout=4s")
	s.await(prompt, 1)
	fmt.Fprintln(s.terminal, "stale")
	s.answerSlowly(2)
	s.await(logLine, 1)
	s.exits(exitIncidents)
}

func TestAReleaseWaitsForALogin(t *testing.T) {
	s := startSession(t, "release", "api-0", "--dry-run", "--timeout=3s")
	s.answerSlowly(1)
	s.exits(exitRefused)
}

func TestAWatchWaitsForALogin(t *testing.T) {
	s := startSession(t, "watch", "--timeout=3s")
	s.answerSlowly(1)
	// The mock serves no watch, which only a run that is past its first diagnosis finds out.
	s.await("cannot watch pods", 1)
	fmt.Fprint(s.terminal, "\x03")
	s.exits(exitInterrupted)
}

func TestAnMCPCallWaitsForALogin(t *testing.T) {
	s := startSession(t, "mcp", "--timeout=3s")
	fmt.Fprintln(s.terminal, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	s.await("serverInfo", 1)
	fmt.Fprintln(s.terminal, `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"diagnose_cluster","arguments":{}}}`)
	s.await(logLine, 1)
}

func TestCtrlCEndsALogin(t *testing.T) {
	s := startSession(t)
	s.await(prompt, 1)
	fmt.Fprint(s.terminal, "\x03")
	s.exits(exitInterrupted)
}

func TestCtrlCEndsASecondLogin(t *testing.T) {
	s := startSession(t)
	s.await(prompt, 1)
	fmt.Fprintln(s.terminal, "stale")
	s.await(prompt, 2)
	fmt.Fprint(s.terminal, "\x03")
	s.await("api-0", 1)
	s.exits(exitInterrupted)
}
