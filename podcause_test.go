package podcause_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/podcause/podcause"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

const podFile = "testdata/pod.yaml"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// serve starts an API server that has the pod in podFile and forbids all else. It
// fails the test on a write, and never answers a path that ends in one of silent.
func serve(t *testing.T, silent ...string) *rest.Config {
	t.Helper()
	pod, err := yaml.YAMLToJSON(read(t, podFile))
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("the library sent %s %s", r.Method, r.URL)
		}
		for _, suffix := range silent {
			if strings.HasSuffix(r.URL.Path, suffix) {
				<-r.Context().Done()
				return
			}
		}
		w.Header().Set("Date", "Mon, 02 Mar 2026 09:14:00 GMT")
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/version":
			fmt.Fprint(w, "{}")
		case "/api/v1/pods", "/api/v1/namespaces/shop/pods":
			fmt.Fprintf(w, `{"kind":"PodList","apiVersion":"v1","items":[%s]}`, pod)
		case "/api/v1/namespaces/default/pods":
			fmt.Fprint(w, `{"kind":"PodList","apiVersion":"v1","items":[]}`)
		default:
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":403,"reason":"Forbidden"}`)
		}
	}))
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}
}

func TestFromAnotherModule(t *testing.T) {
	checkout, err := os.Getwd()
	must(t, err)
	// Our own requirements and checksums let it build from the module cache, with no network.
	_, requirements, _ := strings.Cut(string(read(t, "go.mod")), "\n")
	goMod := fmt.Sprintf("module example.com/consumer\n%s\nrequire github.com/podcause/podcause v0.0.0\nreplace github.com/podcause/podcause => %q\n", requirements, checkout)
	dir := t.TempDir()
	for name, data := range map[string][]byte{"go.mod": []byte(goMod), "go.sum": read(t, "go.sum"), "main.go": read(t, "test/consumer/main.go")} {
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", "-mod=mod", "-buildvcs=false", ".", filepath.Join(checkout, podFile), serve(t).Host)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off"), bytes.NewReader(read(t, podFile))
	got, err := cmd.CombinedOutput()
	if want := "file api-0 oom-killed\nreader api-0 oom-killed\ncluster api-0 oom-killed\n"; err != nil || string(got) != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

func TestOptionsSelectPods(t *testing.T) {
	config, file := serve(t), []string{podFile}
	for name, c := range map[string]struct {
		options podcause.Options
		pods    int
	}{
		"the default namespace": {podcause.Options{Config: config}, 0},
		"all namespaces":        {podcause.Options{Config: config, AllNamespaces: true}, 1},
		"a matching selector":   {podcause.Options{Files: file, Selector: "app=api"}, 1},
		"another selector":      {podcause.Options{Files: file, Selector: "app=web"}, 0},
	} {
		if found, err := podcause.Diagnose(t.Context(), c.options); err != nil || found.Scanned.Pods != c.pods {
			t.Errorf("%s: got %+v and %v, want %d pods", name, found, err, c.pods)
		}
	}
}

func TestNowSetsTheClockOfFiles(t *testing.T) {
	now := time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	found, err := podcause.Diagnose(t.Context(), podcause.Options{Files: []string{podFile}, Now: now})
	if must(t, err); !found.ObservedAt.Equal(now) {
		t.Errorf("observed at %s, want %s", found.ObservedAt, now)
	}
}

func TestErrors(t *testing.T) {
	config, file := serve(t), []string{podFile}
	for name, c := range map[string]struct {
		options podcause.Options
		want    string
	}{
		"no input":       {podcause.Options{}, "Config"},
		"two inputs":     {podcause.Options{Config: config, Files: file}, "Config"},
		"bad selector":   {podcause.Options{Files: file, Selector: "app in api"}, "app in api"},
		"missing target": {podcause.Options{Files: file, Targets: []string{"web-0"}}, "web-0"},
		"a dash":         {podcause.Options{Files: []string{"-"}}, "./-"},
		"empty reader":   {podcause.Options{Reader: strings.NewReader("")}, "the reader"},
		"silent server":  {podcause.Options{Config: serve(t, "/version"), Timeout: 100 * time.Millisecond}, "100ms"},
	} {
		if found, err := podcause.Diagnose(t.Context(), c.options); found != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want no report and an error with %q", name, err, c.want)
		}
	}
}

func TestTimeoutLeavesAGap(t *testing.T) {
	found, err := podcause.Diagnose(t.Context(), podcause.Options{Config: serve(t, "/jobs"), Namespace: "shop", Timeout: 2 * time.Second})
	must(t, err)
	for _, gap := range found.Gaps {
		if gap.Why == evidence.TimedOut && gap.Namespace == "shop" && found.Status() == report.Problems {
			return
		}
	}
	t.Errorf("want an incident and a gap for the Jobs, got %+v", found)
}

func TestCancellingIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	found, err := podcause.Diagnose(ctx, podcause.Options{Config: serve(t, "/pods"), Namespace: "shop"})
	if found != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v and %v, want context.Canceled", found, err)
	}
}
