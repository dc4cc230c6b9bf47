package cluster

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/podcause/podcause/internal/evidence"
)

func serveTLS(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(handle)
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func withPlugin(host, command string, args ...string) *rest.Config {
	return &rest.Config{Host: host, TLSClientConfig: rest.TLSClientConfig{Insecure: true}, ExecProvider: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Command: command, Args: args,
	}}
}

func TestNothingCanBeRead(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	rejecting := serveTLS(t, func(w http.ResponseWriter, _ *http.Request) { refuse(w, 401, "Unauthorized") })
	silent := serveTLS(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	publicVersion := serve(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { refuse(w, 401, "Unauthorized") })
	insecure := rest.TLSClientConfig{Insecure: true}

	for name, c := range map[string]struct {
		config *rest.Config
		want   string
	}{
		"refused":        {&rest.Config{Host: closed.URL}, "refused"},
		"silent":         {&rest.Config{Host: silent, TLSClientConfig: insecure, Timeout: brief}, "no answer in time"},
		"certificate":    {&rest.Config{Host: rejecting}, "cannot trust the certificate"},
		"plain HTTP":     {&rest.Config{Host: strings.Replace(rejecting, "https", "http", 1)}, "use https://"},
		"expired":        {&rest.Config{Host: rejecting, TLSClientConfig: insecure}, "expired; log in again"},
		"public version": {&rest.Config{Host: publicVersion.url}, "expired; log in again"},
		"no OIDC token": {&rest.Config{Host: rejecting, AuthProvider: &clientcmdapi.AuthProviderConfig{
			Name: "oidc", Config: map[string]string{"idp-issuer-url": closed.URL, "client-id": "test"},
		}}, "cannot get credentials"},
		"missing plugin": {withPlugin(rejecting, "no-such-plugin"), "no-such-plugin not found"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := sourceFor(t, c.config, Options{}).Fetch(t.Context(), []evidence.Query{podQuery(evidence.Scan, "")})
			got := fmt.Sprint(err)
			if !strings.Contains(got, c.want) || !strings.Contains(got, c.config.Host) || strings.Contains(got, "\n") {
				t.Errorf("got %q, want one line with the server and %q", got, c.want)
			}
		})
	}
}

func TestCredentialsThatExpireMidwayLeaveAGap(t *testing.T) {
	f := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/early") {
			refuse(w, 404, "")
		} else {
			refuse(w, 401, "")
		}
	})
	f.ask(podQuery(evidence.Get, "early"))
	equal(t, "answer", outline(f.ask(podQuery(evidence.Get, "late"))), "unknown (credentials rejected)")
}

func needShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the credential plugin is a shell script")
	}
}

func TestASlowLoginIsNotCut(t *testing.T) {
	t.Parallel()
	needShell(t)
	host := serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		equal(t, "credentials", r.Header.Get("Authorization"), "Bearer fresh")
		respond(w, asJSON(podList("", "api")))
	})
	config := withPlugin(host, "sh", "-c",
		`sleep 2; echo '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"fresh"}}'`)
	config.Timeout = 1900 * time.Millisecond
	f := fake{t: t, Source: sourceFor(t, config, Options{})}
	equal(t, "answer", outline(f.ask(podQuery(evidence.List, ""))), "present api")
}

func TestAFailingPluginRunsOnce(t *testing.T) {
	needShell(t)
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
	needShell(t)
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
