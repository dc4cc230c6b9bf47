package cluster

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/gate"
)

// permitFor passes shop/db-0, which was never on a node, through the gate.
func permitFor(t *testing.T, finalizer string) *gate.Permit {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db-0", UID: "u1", DeletionTimestamp: new(metav1.NewTime(serverTime.Add(-time.Hour)))}}
	if pod.DeletionGracePeriodSeconds = new(int64); finalizer != "" {
		pod.Finalizers = []string{"a.io/other", finalizer}
	}
	s := evidence.NewSnapshot(evidence.Scope{})
	s.Now = serverTime
	s.Add(map[evidence.Query]evidence.Answer{
		{Verb: evidence.Get, Type: evidence.Pods.Type, Namespace: "shop", Name: "db-0"}: {State: evidence.Present, Objects: []evidence.Object{pod}},
	})
	for {
		d := gate.Decide(s, gate.Request{Namespace: "shop", Name: "db-0", Finalizer: finalizer, Confirmed: []gate.Confirmation{gate.CleanupDone}})
		if d.Permit != nil {
			return d.Permit
		}
		if len(d.Missing) == 0 {
			t.Fatalf("no permit: %+v", d)
		}
		for _, q := range d.Missing {
			s.Add(map[evidence.Query]evidence.Answer{q: {State: evidence.Absent}})
		}
	}
}

func TestAPermitOpensTheGuardToItsOwnWriteAlone(t *testing.T) {
	const (
		at     = "/api/v1/namespaces/shop/"
		forced = `{"gracePeriodSeconds":0,"preconditions":{"uid":"u1"}}`
		tests  = `[{"op":"test","path":"/metadata/uid","value":"u1"},{"op":"test","path":"/metadata/finalizers/1","value":"a.io/x"},`
		patch  = tests + `{"op":"remove","path":"/metadata/finalizers/1"}]`
	)
	for held, permit := range map[string]*gate.Permit{"none": nil, "force": permitFor(t, ""), "finalizer": permitFor(t, "a.io/x")} {
		f := serve(t, Options{}, func(http.ResponseWriter, *http.Request) {})
		if permit != nil {
			if _, err := f.Permit(permit); err != nil {
				t.Fatal(err)
			}
		}
		for _, c := range []struct {
			method, path, body string
			passes             bool
		}{
			{http.MethodDelete, at + "pods/db-0", forced, held == "force"},
			{http.MethodPatch, at + "pods/db-0", patch, held == "finalizer"},
			{http.MethodPost, at + "events", `{"involvedObject":{"uid":"u1"}}`, held != "none"},
			{http.MethodPost, at + "events", `{"involvedObject":{"uid":"u2"}}`, false},
			{http.MethodDelete, at + "pods/db-0", `{"gracePeriodSeconds":0}`, false},
			{http.MethodDelete, at + "pods/db-0", `{"preconditions":{"uid":"u2"}}`, false},
			{http.MethodDelete, at + "pods/db-1", forced, false},
			{http.MethodDelete, "/api/v1/namespaces/bank/pods/db-0", forced, false},
			{http.MethodPatch, at + "pods/db-0", tests + `{"op":"remove","path":"/metadata/finalizers"}]`, false},
			{http.MethodPatch, at + "pods/db-0", `[{"op":"remove","path":"/metadata/finalizers/1"}]`, false},
			{http.MethodPatch, at + "pods/db-0/status", patch, false},
			{http.MethodPut, at + "pods/db-0", `{}`, false},
		} {
			err := f.do(t.Context(), request{method: c.method, suffix: c.path, body: json.RawMessage(c.body), deadline: f.deadlines.object}, func(*http.Response) error { return nil })
			if c.passes && err != nil || !c.passes && !errors.Is(err, errGuarded) {
				t.Errorf("with permit %s, %s %s %s: %v; want it to pass: %v", held, c.method, c.path, c.body, err, c.passes)
			}
		}
	}
}

func TestTheZeroPermitAllowsNothing(t *testing.T) {
	if _, err := serve(t, Options{}, http.NotFound).Permit(&gate.Permit{}); err == nil {
		t.Error("it was accepted")
	}
}
