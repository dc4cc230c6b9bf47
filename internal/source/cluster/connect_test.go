package cluster

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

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
	equal(t, "answer", summarize(f.ask(podQuery(evidence.Get, "late"))), "unknown (credentials rejected)")
}
