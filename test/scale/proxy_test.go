//go:build e2e

package scale

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/scale/testcluster"
)

const pods = 2000

var (
	cluster *testcluster.Cluster
	binary  string
	// upstream passes a request to the real API server, as a user who may only read.
	upstream *httputil.ReverseProxy
)

func TestMain(m *testing.M) {
	if err := runSuite(m); err != nil {
		log.Fatal(err)
	}
}

func runSuite(m *testing.M) (err error) {
	work, err := os.MkdirTemp("", "podcause-scale")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if binary, err = testcluster.Build(context.Background(), work); err != nil {
		return err
	}
	if cluster, err = testcluster.Start(context.Background(), work, pods, testcluster.Normal); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	config, err := clientcmd.BuildConfigFromFlags("", cluster.Kubeconfig())
	if err != nil {
		return err
	}
	server, err := url.Parse(config.Host)
	if err != nil {
		return err
	}
	upstream = httputil.NewSingleHostReverseProxy(server)
	upstream.ErrorLog = log.New(io.Discard, "", 0)
	if upstream.Transport, err = rest.TransportFor(config); err != nil {
		return err
	}
	if m.Run() != 0 {
		return errors.New("tests failed")
	}
	return nil
}

// fault handles a request and returns true, or leaves it to the server.
type fault func(http.ResponseWriter, *http.Request) bool

type outcome struct {
	exit   int
	stderr string
	report.Report
	testcluster.Tally
}

// start runs the binary through a proxy with a fault, and returns the wait for its end.
func start(t *testing.T, f fault, args ...string) (*exec.Cmd, func() outcome) {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !f(w, r) {
			upstream.ServeHTTP(w, r)
		}
	}))
	// Far beyond every --timeout here: only a run that hangs meets it.
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	cmd := testcluster.Command(ctx, t.TempDir(), os.DevNull, binary, append([]string{"--server", proxy.URL, "-o", "json"}, args...)...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd, func() outcome {
		t.Helper()
		defer proxy.Close()
		defer cancel()
		if err := cmd.Wait(); ctx.Err() != nil {
			t.Fatalf("it did not end: %v", err)
		}
		o := outcome{exit: cmd.ProcessState.ExitCode(), stderr: stderr.String()}
		if o.exit != 2 {
			if err := json.Unmarshal(stdout.Bytes(), &o.Report); err != nil {
				t.Fatalf("exit %d with no report: %v\n%s", o.exit, err, &stderr)
			}
		}
		if o.Tally = cluster.Check(&o.Report); len(o.Wrong) > 0 && !o.expectsOthers() {
			t.Errorf("wrong: %q", o.Wrong)
		}
		return o
	}
}

// expectsOthers is true of a run whose pods were given logs.
func (o outcome) expectsOthers() bool { return o.Focus != nil }

func scan(t *testing.T, f fault, args ...string) outcome {
	t.Helper()
	_, wait := start(t, f, append(args, "-A")...)
	return wait()
}

func (o outcome) wantRight(t *testing.T) {
	t.Helper()
	if o.exit != 1 || !o.Complete || o.Scanned.Pods != pods || o.Right != len(cluster.Broken) {
		t.Errorf("exit %d, complete %t, %d pods, %d of %d right; gaps %v %s", o.exit, o.Complete, o.Scanned.Pods, o.Right, len(cluster.Broken), o.Gaps, o.stderr)
	}
}

func (o outcome) wantGap(t *testing.T, what, why string) {
	t.Helper()
	for _, gap := range o.Gaps {
		if strings.Contains(gap.What, what) && strings.Contains(gap.Why, why) {
			return
		}
	}
	t.Errorf("no gap for %s (%s) in %v", what, why, o.Gaps)
}

func (o outcome) wantIncomplete(t *testing.T) {
	t.Helper()
	if o.Complete || o.exit != 1 && o.exit != 4 {
		t.Errorf("a part of the pods gave exit %d, complete %t %s", o.exit, o.Complete, o.stderr)
	}
	o.wantGap(t, "pods", "")
}

// resourceOf names what a request reads, as a gap would.
func resourceOf(r *http.Request) string {
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	switch {
	case parts[0] == "api" && len(parts) > 2:
		parts = parts[2:]
	case parts[0] == "apis" && len(parts) > 3 && parts[1] != "metrics.k8s.io":
		parts = parts[3:]
	default:
		return ""
	}
	if parts[0] == "namespaces" && len(parts) > 2 {
		parts = parts[2:]
	}
	if len(parts) > 2 && parts[2] == "log" {
		return "logs"
	}
	return parts[0]
}

func isScan(r *http.Request) bool { return r.URL.Path == "/api/v1/pods" }

func refuse(w http.ResponseWriter, code int, reason string) bool {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":%q,"message":"injected","code":%d}`, reason, code)
	return true
}

// sendHalf sends the first half of the server's own reply, uncompressed.
func sendHalf(w http.ResponseWriter, r *http.Request) {
	r.Header.Set("Accept-Encoding", "identity")
	whole := httptest.NewRecorder()
	upstream.ServeHTTP(whole, r)
	w.Header().Set("Content-Type", whole.Header().Get("Content-Type"))
	_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
	w.(http.Flusher).Flush()
}

func admin(t *testing.T, stdin string, args ...string) {
	cmd := testcluster.Command(t.Context(), t.TempDir(), cluster.Kubeconfig(), "kubectl", append([]string{"--context=admin"}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("kubectl %s: %v: %s", args[0], err, out)
	}
}
