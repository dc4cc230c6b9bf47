package saved

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
)

var (
	pods    = evidence.Pods.Type
	secrets = evidence.Secrets.Type
	service = evidence.Services.Type
	custom  = evidence.Type{APIVersion: "example.com/v1", Kind: "Registry"}
)

func named(namespace, name, app string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": app}}
}

func present(objects ...evidence.Object) evidence.Answer {
	return evidence.Answer{State: evidence.Present, Objects: objects}
}

func fixture() *Source {
	scan := present(
		&corev1.Pod{ObjectMeta: named("shop", "api", "api"), Spec: corev1.PodSpec{NodeName: "n1"}},
		&corev1.Pod{ObjectMeta: named("shop", "db", "db")},
		&corev1.Pod{ObjectMeta: named("ops", "cron", "cron")},
	)
	scan.Scanned = 10
	s := evidence.NewSnapshot(evidence.Scope{})
	s.Add(map[evidence.Query]evidence.Answer{
		{Verb: evidence.Scan, Type: pods}:                                         scan,
		{Verb: evidence.Index, Type: secrets, Namespace: "shop"}:                  present(&metav1.PartialObjectMetadata{ObjectMeta: named("shop", "tls", "")}),
		{Verb: evidence.List, Type: service, Namespace: "shop"}:                   present(&corev1.Service{ObjectMeta: named("shop", "db", "db")}),
		{Verb: evidence.List, Type: service, Namespace: "ops", Labels: "app=web"}: present(),
		{Verb: evidence.List, Type: service, Namespace: "cut"}:                    {Why: evidence.TimedOut, Objects: []evidence.Object{&corev1.Service{ObjectMeta: named("cut", "a", "")}}},
		{Verb: evidence.Get, Type: custom, Namespace: "shop", Name: "main"}:       present(&metav1.PartialObjectMetadata{ObjectMeta: named("shop", "main", "")}),
	})
	return New(s)
}

func TestFetchClaimsOnlyWhatFollows(t *testing.T) {
	const unknown = "unknown (" + evidence.NotInSnapshot + ")"
	for q, want := range map[evidence.Query]string{
		{Verb: evidence.Get, Type: pods, Namespace: "shop", Name: "api"}:                     "present api",
		{Verb: evidence.Get, Type: pods, Namespace: "shop", Name: "healthy"}:                 unknown,
		{Verb: evidence.Get, Type: secrets, Namespace: "shop", Name: "gone"}:                 "absent",
		{Verb: evidence.Get, Type: secrets, Namespace: "shop", Name: "tls"}:                  unknown,
		{Verb: evidence.Get, Type: secrets, Namespace: "ops", Name: "gone"}:                  unknown,
		{Verb: evidence.Get, Type: service, Namespace: "ops", Name: "other"}:                 unknown,
		{Verb: evidence.Get, Type: service, Namespace: "cut", Name: "a"}:                     "present a",
		{Verb: evidence.Get, Type: service, Namespace: "cut", Name: "b"}:                     unknown,
		{Verb: evidence.List, Type: service, Namespace: "cut"}:                               "unknown (timed out) a",
		{Verb: evidence.List, Type: service, Namespace: "shop", Labels: "app=web"}:           "present",
		{Verb: evidence.List, Type: service, Namespace: "ops", Labels: "tier=a,app=web"}:     "present",
		{Verb: evidence.List, Type: service, Namespace: "shop", Fields: "spec.type=Unknown"}: unknown,
		{Verb: evidence.List, Type: service}:                                                 unknown + " a db",
		{Verb: evidence.Index, Type: service, Namespace: "shop"}:                             "present db",
		{Verb: evidence.List, Type: secrets, Namespace: "shop"}:                              unknown,
		{Verb: evidence.List, Type: pods, Namespace: "ops"}:                                  unknown + " cron",
		{Verb: evidence.Scan, Type: pods, Namespace: "shop"}:                                 "present api db",
		{Verb: evidence.Scan, Type: pods, Labels: "app in (db,cron)"}:                        "present db cron",
		{Verb: evidence.Scan, Type: pods, Fields: "spec.nodeName=n1"}:                        "present api",
		{Verb: evidence.EventsOf, Type: pods, Namespace: "shop", Name: "api"}:                unknown,
		{Verb: evidence.ReadLog, Type: pods, Namespace: "shop", Name: "api"}:                 unknown,
	} {
		answers, err := fixture().Fetch(t.Context(), []evidence.Query{q})
		a := answers[q]
		got := strings.TrimSuffix(fmt.Sprintf("%s (%s)", a.State, a.Why), " ()")
		for _, o := range a.Objects {
			got += " " + o.GetName()
		}
		if err != nil || got != want {
			t.Errorf("%+v: got %q, %v; want %q", q, got, err, want)
		}
	}
}

func TestResolveType(t *testing.T) {
	for name, want := range map[string]evidence.Type{
		"po": pods, "Pods": pods, "deployments.v1.apps": evidence.Deployments.Type, "sts": evidence.StatefulSets.Type,
		"svc": evidence.Services.Type, "cm": evidence.ConfigMaps.Type, "pv": evidence.Volumes.Type, "networkpolicies": evidence.NetworkPolicies.Type,
		"registries.example.com": custom, "registry": custom, "deployment.example.com": {}, "novel": {}, ".": {},
	} {
		if got, err := fixture().ResolveType(t.Context(), name); got != want || (err != nil) != (want == evidence.Type{}) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, want)
		}
	}
}
