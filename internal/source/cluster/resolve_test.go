package cluster

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
)

var widgets = evidence.Type{APIVersion: "example.com/v1", Kind: "Widget"}

// discoverable serves cluster-wide Widgets, listed after a dead aggregated API.
func discoverable(t *testing.T) *fake {
	return serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/apis":
			fmt.Fprint(w, `{"groups":[{"versions":[{"groupVersion":"metrics.k8s.io/v1beta1"}]},
				{"preferredVersion":{"groupVersion":"example.com/v1"},"versions":[{"groupVersion":"example.com/v2"},{"groupVersion":"example.com/v1"}]}]}`)
		case "/apis/metrics.k8s.io/v1beta1":
			refuse(w, 503, "service unavailable")
		case "/apis/example.com/v1", "/apis/example.com/v2":
			fmt.Fprint(w, `{"resources":[{"name":"widgets/status","kind":"Widget"},{"name":"widgets","kind":"Widget","shortNames":["wd"]}]}`)
		case "/apis/example.com/v1/widgets/big":
			equal(t, "asks for metadata", strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata;"), true)
			respond(w, asProtobuf(&metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "big"}}))
		default:
			http.NotFound(w, r)
		}
	})
}

func TestBuiltInTypesNeedNoRequest(t *testing.T) {
	f := discoverable(t)
	for name, want := range map[string]evidence.Type{
		"po": evidence.Pods.Type, "pods.v1.": evidence.Pods.Type, "rc": evidence.ReplicationControllers.Type,
		"deploy": evidence.Deployments.Type, "Deployment": evidence.Deployments.Type,
		"deployments.apps": evidence.Deployments.Type, "cronjobs.v1.batch": evidence.CronJobs.Type,
	} {
		equal(t, name, must(f.ResolveType(t.Context(), name)), want)
	}
	equal(t, "contacted", f.connectedAt.Load() != nil, false)
}

func TestResolveByDiscovery(t *testing.T) {
	f := discoverable(t)
	for _, name := range []string{"wd", "Widget", "widgets.example.com", "widgets.v1.example.com"} {
		equal(t, name, must(f.ResolveType(t.Context(), name)), widgets)
	}
	equal(t, "a named version", must(f.ResolveType(t.Context(), "widgets.v2.example.com")).APIVersion, "example.com/v2")
	for name, want := range map[string]string{
		"deployments.example.com": `the server has no resource type "deployments.example.com"`,
		"gadget":                  "could not read metrics.k8s.io/v1beta1",
		"":                        "write TYPE/NAME",
	} {
		if _, err := f.ResolveType(t.Context(), name); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", name, err, want)
		}
	}
}

func TestCustomOwners(t *testing.T) {
	f := discoverable(t)
	get := func(t evidence.Type) evidence.Answer {
		return f.ask(evidence.Query{Verb: evidence.Get, Type: t, Namespace: "shop", Name: "big"})
	}
	equal(t, "owner", get(widgets).Objects, []evidence.Object{&metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "example.com/v1", Kind: "Widget"}, ObjectMeta: metav1.ObjectMeta{Name: "big"},
	}})
	equal(t, "unknown kind", summarize(get(evidence.Type{APIVersion: "example.com/v1", Kind: "Gadget"})), "absent")
	equal(t, "requests", f.requests(), []string{"GET /apis/example.com/v1", "GET /apis/example.com/v1/widgets/big"})
	equal(t, "unknown group", summarize(get(evidence.Type{APIVersion: "gone.io/v1", Kind: "Widget"})), "absent")
	equal(t, "dead group", summarize(get(evidence.Type{APIVersion: "metrics.k8s.io/v1beta1", Kind: "NodeMetrics"})), "unknown (server error 503)")
}
