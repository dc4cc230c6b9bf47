package remedy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/gate"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/source/cluster"
	"github.com/podcause/podcause/report"
)

var request = gate.Request{Namespace: "shop", Name: "db-0", Finalizer: "a.io/x", Confirmed: []gate.Confirmation{gate.CleanupDone}}

// server holds one pod that only a finalizer keeps, and forbids Events.
type server struct {
	source *cluster.Source
	mu     sync.Mutex
	pod    *corev1.Pod
	// onPatch answers a patch.
	onPatch func(http.ResponseWriter)
	patches int
}

func status(code int, message string) func(http.ResponseWriter) {
	return func(w http.ResponseWriter) {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"message":%q}`, code, message)
	}
}

func serve(t *testing.T) *server {
	t.Helper()
	s := &server{pod: &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: "db-0", UID: "u1", Finalizers: []string{"a.io/x"},
			DeletionTimestamp: new(metav1.NewTime(time.Now().Add(-time.Hour))), DeletionGracePeriodSeconds: new(int64),
		},
	}}
	s.onPatch = func(http.ResponseWriter) { s.pod = nil }
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/version":
		case r.URL.Path != "/api/v1/namespaces/shop/pods/db-0":
			status(http.StatusForbidden, "not for you")(w)
		case r.Method == http.MethodPatch:
			s.patches++
			s.onPatch(w)
		case s.pod == nil:
			status(http.StatusNotFound, "not found")(w)
		default:
			_ = json.NewEncoder(w).Encode(s.pod)
		}
	}))
	t.Cleanup(api.Close)
	var err error
	if s.source, err = cluster.New(&rest.Config{Host: api.URL}, cluster.Options{}); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *server) review(t *testing.T) *Review {
	t.Helper()
	found, err := investigate.Run(t.Context(), investigate.Request{
		Source: s.source, Scope: evidence.Scope{Namespace: "shop", Targets: []evidence.Target{{Type: evidence.Pods.Type, Name: "db-0"}}},
		Also: func(s *evidence.Snapshot) []evidence.Query { return Missing(s, request) },
	})
	if err != nil {
		t.Fatal(err)
	}
	r := NewReview(found.Snapshot, found.Report, request, nil)
	if !r.Allowed() {
		t.Fatalf("not allowed: %+v", r.Result)
	}
	return r
}

func TestALostReplyWarnsOfAWithheldToken(t *testing.T) {
	s := serve(t)
	r := s.review(t)
	r.snapshot.Scope.Withheld = evidence.Token
	s.locked(func() { s.onPatch = status(504, "timeout") })
	if err := r.Apply(t.Context(), s.source, Options{BackupDir: t.TempDir()}); !strings.Contains(fmt.Sprint(err), "pod/db-0`\nYour token is left out") {
		t.Errorf("got %v", err)
	}
}

func TestEveryAnswerToTheWriteIsToldTruly(t *testing.T) {
	for name, c := range map[string]struct {
		answer  func(http.ResponseWriter)
		outcome report.Outcome
		says    string
	}{
		"it works":            {nil, report.Released, "the pod is gone"},
		"a webhook undoes it": {func(http.ResponseWriter) {}, report.TimedOut, "still exists, blocked by a.io/x"},
		"a test fails":        {status(422, "the server rejected our request due to an error in our request"), report.Refused, "changed after the checks"},
		"the pod is gone":     {status(404, "not found"), report.Refused, Gone},
		"RBAC":                {status(403, `User "x" cannot patch`), report.Allowed, "Nothing was changed; run this command as a user who is allowed to patch pods in shop"},
		"a policy":            {status(422, "ValidatingAdmissionPolicy 'p' denied request"), report.Allowed, "admission webhook or policy refused"},
		"a dead webhook":      {status(500, `failed calling webhook "w"`), report.Allowed, "Nothing was changed"},
		"etcd is slow":        {status(504, "timeout"), report.Allowed, "may or may not have been applied"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t)
			r := s.review(t)
			if c.answer != nil {
				s.locked(func() { s.onPatch = c.answer })
			}
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
			defer cancel()
			err := r.Apply(ctx, s.source, Options{BackupDir: t.TempDir(), Wait: true})
			if said := fmt.Sprint(r.Result.Summary, err); r.Result.Outcome != c.outcome || !strings.Contains(said, c.says) {
				t.Errorf("got %s: %s; want %s: %s", r.Result.Outcome, said, c.outcome, c.says)
			}
			wrote := c.outcome == report.Released || c.outcome == report.TimedOut
			if wrote != (r.Result.EventError != "") || (err != nil) != (c.outcome == report.Allowed) {
				t.Errorf("the Event's error is %q, and Apply's is %v", r.Result.EventError, err)
			}
			s.locked(func() {
				if s.patches != 1 {
					t.Errorf("%d patches were sent", s.patches)
				}
			})
		})
	}
}

func TestNothingIsWrittenOrStored(t *testing.T) {
	for name, mishap := range map[string]func(*server, context.CancelFunc){
		"after Ctrl-C":     func(_ *server, cancel context.CancelFunc) { cancel() },
		"to a namesake":    func(s *server, _ context.CancelFunc) { s.pod.UID = "u2" },
		"once it has gone": func(s *server, _ context.CancelFunc) { s.pod = nil },
	} {
		s, dir := serve(t), t.TempDir()
		r := s.review(t)
		ctx, cancel := context.WithCancel(t.Context())
		s.locked(func() { mishap(s, cancel) })
		err := r.Apply(ctx, s.source, Options{BackupDir: dir})
		cancel()
		stored, _ := os.ReadDir(dir)
		s.locked(func() {
			if stopped := errors.Is(err, context.Canceled) || err == nil && r.Result.Outcome == report.Refused; !stopped || s.patches+len(stored) > 0 {
				t.Errorf("%s: %s, %v, %d patches, backups %v", name, r.Result.Outcome, err, s.patches, stored)
			}
		})
	}
}

func TestCtrlCDuringTheWriteStillReportsIt(t *testing.T) {
	s := serve(t)
	r := s.review(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.locked(func() { s.onPatch = func(http.ResponseWriter) { cancel() } })
	if err := r.Apply(ctx, s.source, Options{BackupDir: t.TempDir(), Wait: true}); err != nil || r.Result.Outcome != report.Written {
		t.Errorf("got %+v, %v", r.Result, err)
	}
}
