package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/podcause/podcause/internal/evidence"
)

func writeQuery(write evidence.Write) evidence.Query {
	q := podQuery(evidence.TryWrite, "api")
	q.UID, q.Write, q.Finalizer = "u1", write, "example.com/hold"
	return q
}

func TestGuard(t *testing.T) {
	const pod = "/api/v1/namespaces/shop/pods/api"
	for _, c := range []struct {
		method, path, body string
		passes             bool
	}{
		{"PATCH", pod + "?dryRun=All", "{}", true},
		{"PATCH", pod + "/status?dryRun=All", "{}", true},
		{"DELETE", pod, `{"dryRun":["All"]}`, true},
		{"POST", accessReviewPath, "{}", true},
		{"PATCH", pod, `{"dryRun":["All"]}`, false},
		{"PATCH", pod + "?dryRun=", "{}", false},
		{"PATCH", "/api/v1/nodes/node1?dryRun=All", "{}", false},
		{"DELETE", pod + "?dryRun=All", `{"gracePeriodSeconds":0}`, false},
		{"DELETE", pod, `{"DryRun":["All"]}`, false},
		{"DELETE", pod, "", false},
		{"DELETE", "/api/v1/namespaces/shop/pods", `{"dryRun":["All"]}`, false},
		{"POST", pod + "/eviction?dryRun=All", "{}", false},
		{"PUT", pod + "?dryRun=All", "{}", false},
	} {
		for _, allow := range []bool{false, true} {
			f := serve(t, Options{AllowDryRun: allow}, http.NotFound)
			resp, err := f.client.Do(must(http.NewRequest(c.method, f.url+c.path, strings.NewReader(c.body))))
			if err == nil {
				resp.Body.Close()
			}
			equal(t, fmt.Sprint(c, allow, " sent"), len(f.requests()) == 1, allow && c.passes)
			equal(t, fmt.Sprint(c, allow, " refused"), errors.Is(err, errGuarded), !allow || !c.passes)
		}
	}
}

func TestWritesNeedPermission(t *testing.T) {
	f := serve(t, Options{}, http.NotFound)
	for _, a := range f.fetch(writeQuery(evidence.FinalDelete), writeQuery(evidence.UpdateStatus), podQuery(evidence.MayPatchPods, "api")) {
		equal(t, "answer", summarize(a), "unknown (writes are not allowed)")
	}
	equal(t, "requests", f.requests(), nil)
}

func TestDryRunRequests(t *testing.T) {
	for write, want := range map[evidence.Write]string{
		evidence.FinalDelete: `DELETE api?dryRun=All {"kind":"DeleteOptions","apiVersion":"v1",` +
			`"gracePeriodSeconds":0,"preconditions":{"uid":"u1"},"dryRun":["All"]}`,
		evidence.UpdateStatus:    `PATCH api/status?dryRun=All {"metadata":{"uid":"u1"}}`,
		evidence.RemoveFinalizer: `PATCH api?dryRun=All {"metadata":{"uid":"u1","$deleteFromPrimitiveList/finalizers":["example.com/hold"]}}`,
	} {
		f := serve(t, Options{AllowDryRun: true}, func(w http.ResponseWriter, r *http.Request) {
			target := strings.TrimPrefix(r.URL.String(), "/api/v1/namespaces/shop/pods/")
			equal(t, "request", fmt.Sprintf("%s %s %s", r.Method, target, must(io.ReadAll(r.Body))), want)
			fmt.Fprint(w, `{"metadata":{"finalizers":["restored"]}}`)
		})
		equal(t, string(write), f.ask(writeQuery(write)).DryRun, &evidence.DryRun{Accepted: true, Finalizers: []string{"restored"}})
	}
}

func TestOnlyAdmissionRefusesADryRun(t *testing.T) {
	for _, c := range []struct {
		code int
		// why is empty for a refusal by admission.
		message, why string
	}{
		{400, `admission webhook "w" denied the request: no`, ""},
		{403, `admission webhook "w" denied the request: User "me" cannot do that`, ""},
		{409, `admission webhook "w" denied the request: busy`, ""},
		{500, `Internal error occurred: failed calling webhook "w": context deadline exceeded`, ""},
		{422, `pods "api" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no`, ""},
		{422, `Pod "api" is invalid: spec: Forbidden: pod updates may not change fields other than`, ""},
		{403, `pods "api" is forbidden: violates PodSecurity "restricted:latest"`, ""},
		{403, `pods "api" is forbidden: User "me" cannot patch resource "pods" in API group ""`, evidence.Forbidden},
		{404, `pods "api" not found`, "the pod is gone"},
		{409, `Precondition failed: UID in precondition: u1, UID in object meta: u2`, "the pod changed"},
		{422, `Pod "api" is invalid: metadata.uid: Invalid value: "u1": field is immutable`, "the pod changed"},
		{422, `the server rejected our request due to an error in our request`, "refused with HTTP 422"},
		{500, `etcdserver: leader changed`, "server error 500"},
	} {
		f := serve(t, Options{AllowDryRun: true}, func(w http.ResponseWriter, _ *http.Request) { refuse(w, c.code, c.message) })
		want := evidence.Answer{Why: c.why}
		if c.why == "" {
			want = evidence.Answer{State: evidence.Present, DryRun: &evidence.DryRun{Code: int32(c.code), Message: c.message}}
		}
		equal(t, c.message, f.ask(writeQuery(evidence.RemoveFinalizer)), want)
	}
}

func TestAccessReview(t *testing.T) {
	q := podQuery(evidence.MayPatchPods, "api")
	q.User = "system:serviceaccount:ops:operator"
	for granted, want := range map[string]bool{"patch": true, "update": true, "get": false} {
		f := serve(t, Options{AllowDryRun: true}, func(w http.ResponseWriter, r *http.Request) {
			var review authorizationv1.SubjectAccessReview
			if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
				t.Error(err)
				return
			}
			verb := review.Spec.ResourceAttributes.Verb
			equal(t, "review", review.Spec, authorizationv1.SubjectAccessReviewSpec{
				User: q.User, Groups: []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:ops"},
				ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Version: "v1", Resource: "pods", Namespace: "shop", Name: "api"},
			})
			review.Status.Allowed = verb == granted
			respond(w, asJSON(&review))
		})
		equal(t, granted, f.ask(q), evidence.Answer{State: evidence.Present, Allowed: want})
	}
}
