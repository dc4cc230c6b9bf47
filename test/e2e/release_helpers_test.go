//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// prompted is a release that waits for the pod's name on a terminal.
type prompted struct {
	t        *testing.T
	cmd      *exec.Cmd
	terminal *os.File
	stdout   strings.Builder
}

// prompt starts a release, and returns once it asks. Its standard output is a pipe.
func (u user) prompt(args ...string) *prompted {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), time.Minute)
	u.t.Cleanup(cancel)
	p := &prompted{t: u.t, cmd: u.command(ctx, append([]string{"release"}, args...)...)}
	p.cmd.Stdout = &p.stdout
	var err error
	p.terminal, err = pty.StartWithAttrs(p.cmd, nil, &syscall.SysProcAttr{Setsid: true, Setctty: true})
	must(u.t, err)
	u.t.Cleanup(func() { p.terminal.Close() })
	for screen, chunk := "", make([]byte, 4096); !strings.Contains(screen, "type the pod's name"); {
		n, err := p.terminal.Read(chunk)
		if screen += string(chunk[:n]); err != nil {
			u.t.Fatalf("no prompt (%v):\n%s%s", p.cmd.Wait(), screen, &p.stdout)
		}
	}
	return p
}

// answer types the keys, checks the exit code, and returns the standard output.
func (p *prompted) answer(keys string, code int) string {
	p.t.Helper()
	_, err := p.terminal.WriteString(keys)
	must(p.t, err)
	if err := p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("after %q: %v, want exit %d\n%s", keys, err, code, &p.stdout)
	}
	return p.stdout.String()
}

// proxiedAdmin is the administrator behind a loopback proxy, which calls before
// ahead of passing each request on.
func proxiedAdmin(t *testing.T, before func(*http.Request)) user {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", lab.kubeconfig)
	must(t, err)
	// The developer's own proxy settings do not apply to the lab.
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	target, err := url.Parse(config.Host)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(config)
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		before(r)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(path, fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Config", "current-context": "lab",
"contexts": [{"name": "lab", "context": {"cluster": "lab"}}], "clusters": [{"name": "lab", "cluster": {"server": %q}}]}`, server.URL), 0o600))
	return user{t, path}
}
