package cluster

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/podcause/podcause/internal/evidence"
)

func TestGetIsTheSameInEitherEncoding(t *testing.T) {
	pod := pendingPod("shop", "api")
	pod.ManagedFields = []metav1.ManagedFieldsEntry{
		{Manager: "operator", FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:finalizers":{".":{},"v:\"a/b\"":{}},"f:labels":{}},"f:spec":{}}`)},
		{Manager: "kubelet", FieldsV1: metav1.NewFieldsV1(`{"f:status":{"f:phase":{}}}`)},
		{Manager: "kube-controller-manager", Subresource: "status", FieldsV1: metav1.NewFieldsV1(`{"f:status":{"f:conditions":{},"f:phase":{}}}`)},
	}
	want := pod.DeepCopy()
	want.APIVersion, want.Kind = "v1", "Pod"
	want.ManagedFields[0].FieldsV1 = metav1.NewFieldsV1(`{"f:metadata":{"f:finalizers":{".":{},"v:\"a/b\"":{}}}}`)
	want.ManagedFields[1].FieldsV1 = nil
	want.ManagedFields[2].FieldsV1 = metav1.NewFieldsV1(`{"f:status":{"f:phase":{}}}`)
	for name, encode := range encodings {
		t.Run(name, func(t *testing.T) {
			f := serve(t, Options{UserAgent: "podcause/1"}, func(w http.ResponseWriter, r *http.Request) {
				equal(t, "request", []string{r.URL.String(), r.UserAgent(), r.Header.Get("Accept-Encoding")},
					[]string{"/api/v1/namespaces/shop/pods/api", "podcause/1", "gzip"})
				respond(w, encode(&pod))
			})
			equal(t, "objects", f.ask(podQuery(evidence.Get, "api")).Objects, []evidence.Object{want})
			equal(t, "now", f.Now(), serverTime)
		})
	}
}

func TestFailuresHaveStableReasons(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { refuse(w, code, `pods "api"`) }
	}
	page := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Location", "/login")
			w.WriteHeader(code)
			fmt.Fprint(w, "<html>")
		}
	}
	for want, handle := range map[string]http.HandlerFunc{
		"absent":                            status(404),
		"unknown (forbidden)":               status(403),
		"unknown (server error 500)":        status(500),
		"unknown (throttled by the server)": status(429),
		"unknown (timed out)":               hang,
		"unknown (connection lost)":         func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"unknown (unreadable reply)":        page(200),
		"unknown (refused with HTTP 302)":   page(302),
		"unknown (refused with HTTP 404)":   page(404),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			f := serve(t, Options{}, handle)
			if strings.Contains(want, evidence.TimedOut) {
				f.deadlines.object, f.deadlines.list = within(brief), deadline{idle: brief}
			}
			for q, a := range f.fetch(podQuery(evidence.Get, "api"), podQuery(evidence.List, "")) {
				equal(t, string(q.Verb), summarize(a), want)
			}
		})
	}
}

func TestANameCannotReachAnotherPath(t *testing.T) {
	f := serve(t, Options{}, http.NotFound)
	for _, name := range []string{"", "..", "api/exec", "%2e"} {
		equal(t, name, summarize(f.ask(podQuery(evidence.Get, name))), "unknown (invalid name)")
	}
	equal(t, "requests", f.requests(), nil)
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		code, failures int
		after, want    string
		requests       int
	}{
		{429, 2, "0", "present api", 3},
		{503, 1, "0", "present api", 2},
		{429, 99, "0", "unknown (throttled by the server)", maxAttempts},
		{429, 1, "3600", "unknown (throttled by the server)", 1},
		{403, 1, "0", "unknown (forbidden)", 1},
	} {
		var calls atomic.Int32
		f := serve(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
			if int(calls.Add(1)) <= c.failures {
				w.Header().Set("Retry-After", c.after)
				refuse(w, c.code, "later")
				return
			}
			respond(w, asJSON(new(pendingPod("shop", "api"))))
		})
		equal(t, fmt.Sprint(c), summarize(f.ask(podQuery(evidence.Get, "api"))), c.want)
		equal(t, fmt.Sprint(c, " requests"), len(f.requests()), c.requests)
	}
}

func TestAnEndedContextIsAnAnswer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f := serve(t, Options{}, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	expired, stop := context.WithDeadline(t.Context(), time.Time{})
	defer stop()
	q := podQuery(evidence.Get, "api")
	equal(t, "in flight", must(f.Fetch(ctx, []evidence.Query{q}))[q].Why, evidence.Interrupted)
	equal(t, "out of time", must(f.Fetch(expired, []evidence.Query{q}))[q].Why, evidence.TimedOut)

	unused := sourceFor(t, &rest.Config{Host: f.url}, Options{})
	equal(t, "before first contact", must(unused.Fetch(ctx, []evidence.Query{q}))[q].Why, evidence.Interrupted)
}

func TestServerBehindAPathPrefix(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/clusters/one/api/v1/namespaces/shop/pods", func(w http.ResponseWriter, _ *http.Request) {
		respond(w, asJSON(podList("", "api")))
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	f := fake{t: t, Source: sourceFor(t, &rest.Config{Host: server.URL + "/clusters/one/"}, Options{})}
	equal(t, "answer", summarize(f.ask(podQuery(evidence.List, ""))), "present api")
}
