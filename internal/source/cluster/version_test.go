package cluster

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/podcause/podcause/internal/evidence"
)

func TestServerVersion(t *testing.T) {
	for body, want := range map[string]evidence.Answer{
		`{"major":"1","minor":"33+","gitVersion":"v1.33.5-eks-1a2b3c"}`: {State: evidence.Present, Version: "v1.33.5-eks-1a2b3c"},
		`{}`:     {Why: string(errUnreadable)},
		`<html>`: {Why: string(errUnreadable)},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { respond(w, []byte(body)) }))
		t.Cleanup(server.Close)
		f := &fake{t: t, Source: sourceFor(t, &rest.Config{Host: server.URL}, Options{})}
		equal(t, body, f.ask(evidence.Query{Verb: evidence.ServerVersion}), want)
	}
}
