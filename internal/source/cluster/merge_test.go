package cluster

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
)

// services serves two Services in each of twelve namespaces, under RBAC that
// forbids the paths for which forbidden holds.
func services(t *testing.T, forbidden func(r *http.Request) bool) *fake {
	return serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		equal(t, "resourceVersion", r.URL.Query().Get("resourceVersion"), "")
		if forbidden(r) {
			refuse(w, 403, "")
			return
		}
		selector := must(labels.Parse(r.URL.Query().Get("labelSelector")))
		var list corev1.ServiceList
		for i := range 12 {
			for _, name := range []string{"b", "a"} {
				s := corev1.Service{ObjectMeta: pendingPod(fmt.Sprint("ns", i), name).ObjectMeta}
				home := "/api/v1/namespaces/" + s.Namespace + "/services"
				switch {
				case r.URL.Path == home+"/"+name:
					respond(w, asProtobuf(&s))
					return
				case (r.URL.Path == home || r.URL.Path == "/api/v1/services") && selector.Matches(labels.Set(s.Labels)):
					list.Items = append(list.Items, s)
				}
			}
		}
		if path.Base(r.URL.Path) != "services" {
			refuse(w, 404, "")
			return
		}
		respond(w, asProtobuf(&list))
	})
}

func TestMergingChangesOnlyTheNumberOfRequests(t *testing.T) {
	var queries []evidence.Query
	for i := range 12 {
		q := evidence.Query{Verb: evidence.Get, Type: evidence.Services.Type, Namespace: fmt.Sprint("ns", i)}
		for _, q.Name = range []string{"a", "b", "missing"} {
			queries = append(queries, q)
		}
		q.Verb, q.Name = evidence.List, ""
		for _, q.Labels = range []string{"app=a", "app", "app=none"} {
			queries = append(queries, q)
		}
	}
	allowAll := func(*http.Request) bool { return false }
	want, alone := map[evidence.Query]evidence.Answer{}, services(t, allowAll)
	for _, q := range queries {
		want[q] = alone.ask(q)
	}
	equal(t, "a list", summarize(want[queries[4]]), "present a b")

	for name, c := range map[string]struct {
		forbidden func(*http.Request) bool
		requests  int
	}{
		"cluster":    {allowAll, 1},
		"namespaces": {func(r *http.Request) bool { return r.URL.Path == "/api/v1/services" }, 1 + 12},
		"narrow": {func(r *http.Request) bool {
			return path.Base(r.URL.Path) == "services" && !r.URL.Query().Has("labelSelector")
		}, 1 + 12 + len(queries)},
	} {
		f := services(t, c.forbidden)
		got := f.fetch(queries...)
		equal(t, name, got, want)
		equal(t, name+" requests", len(f.requests()), c.requests)
		if got[queries[0]].Objects[0] == got[queries[3]].Objects[0] {
			t.Errorf("%s: two answers share one object", name)
		}
	}
}

func TestACutMergedListProvesNothingAbsent(t *testing.T) {
	f := serve(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		whole := asProtobuf(podList("", "a", "b"))
		respond(w, whole[:len(whole)-20])
	})
	a, b, all := podQuery(evidence.Get, "a"), podQuery(evidence.Get, "b"), podQuery(evidence.List, "")
	got := f.fetch(a, b, all)
	equal(t, "answers", []string{summarize(got[a]), summarize(got[b]), summarize(got[all])},
		[]string{"present a", "unknown (connection lost)", "unknown (connection lost) a"})
}

func TestSecretsAreNeverListedToSaveRequests(t *testing.T) {
	f := serve(t, Options{}, http.NotFound)
	var queries []evidence.Query
	for i := range 30 {
		queries = append(queries, evidence.Query{Verb: evidence.Get, Type: evidence.Secrets.Type, Namespace: "shop", Name: fmt.Sprint(i)})
	}
	f.fetch(queries...)
	equal(t, "requests", len(f.requests()), len(queries))
}

func TestEvents(t *testing.T) {
	event := func(namespace, name, kind, about string, uid types.UID) corev1.Event {
		return corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, Name: name},
			InvolvedObject: corev1.ObjectReference{Kind: kind, Name: about, UID: uid},
		}
	}
	events := []corev1.Event{
		event("shop", "killing", "Pod", "db", "new"), event("shop", "stale", "Pod", "db", "old"),
		event("shop", "scaled", "StatefulSet", "db", "set"), event("default", "not-ready", "Node", "node1", "node1"),
	}
	handle := func(w http.ResponseWriter, r *http.Request) {
		selector := must(fields.ParseSelector(r.URL.Query().Get("fieldSelector")))
		respond(w, asProtobuf(&corev1.EventList{Items: slices.DeleteFunc(slices.Clone(events), func(e corev1.Event) bool {
			o := e.InvolvedObject
			return !strings.Contains(r.URL.Path, "/"+e.Namespace+"/") || !selector.Matches(fields.Set{
				"involvedObject.kind": o.Kind, "involvedObject.name": o.Name, "involvedObject.uid": string(o.UID),
			})
		})}))
	}
	cases := map[evidence.Query]string{
		{Verb: evidence.EventsOf, Type: evidence.Pods.Type, Namespace: "shop", Name: "db", UID: "new"}: "present killing",
		{Verb: evidence.EventsOf, Type: evidence.Pods.Type, Namespace: "shop", Name: "db"}:             "present killing stale",
		{Verb: evidence.EventsOf, Type: evidence.Pods.Type, Namespace: "shop", Name: "quiet"}:          "present",
		{Verb: evidence.EventsOf, Type: evidence.StatefulSets.Type, Namespace: "shop", Name: "db"}:     "present scaled",
		{Verb: evidence.EventsOf, Type: evidence.Nodes.Type, Name: "node1"}:                            "present not-ready",
	}
	alone, merged := serve(t, Options{}, handle), serve(t, Options{}, handle)
	var queries []evidence.Query
	for q, want := range cases {
		equal(t, "alone", summarize(alone.ask(q)), want)
		queries = append(queries, q)
	}
	for q, a := range merged.fetch(queries...) {
		equal(t, "merged", summarize(a), cases[q])
	}
	equal(t, "requests", merged.requests(), []string{"GET /api/v1/namespaces/default/events", "GET /api/v1/namespaces/shop/events"})
}
