//go:build e2e

package e2e

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/watching"
)

const storefront = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: storefront}
spec:
  replicas: 2
  selector: {matchLabels: {app: storefront}}
  template:
    metadata: {labels: {app: storefront}}
    spec:
      containers:
        - name: app
          image: lab/busybox:1
          env: [{name: PORT, value: "8080"}]
          command: [sh, -c, 'trap exit TERM; : ${PORT:?is required}; sleep 2; httpd -f -p $PORT & wait']
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
`

// checkRollouts watches a healthy rollout, a broken one, and its rollback.
func checkRollouts(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	s := envIn(t, "rolling")
	s.ctx = ctx
	s.createNamespace()
	defer func() {
		s.kubectl("delete", "deployment/storefront", "--cascade=foreground")
		must(t, s.err)
	}()
	name := "watcher-" + time.Now().Format("150405.000")
	audited := login(t, "rolling", clientCertificate(certificate(t, name, time.Hour, "system:masters")))
	w, err := watching.Start(ctx, audited.command(context.Background(), "watch", "-o", "json"))
	must(t, err)
	defer func() { _, _ = w.Stop() }()

	s.applyText(storefront)
	s.kubectl("rollout", "status", "deployment/storefront")
	s.kubectl("rollout", "restart", "deployment/storefront")
	s.kubectl("rollout", "status", "deployment/storefront")
	s.await("pods=2", "get", "pod", "-o", "go-template=pods={{len .items}}")
	must(t, s.err)
	if timeline := w.Timeline(""); len(timeline) > 0 {
		t.Errorf("an ordinary rollout made it say %q", timeline)
	}
	lists := slices.DeleteFunc(auditLog(t, name), func(e auditEvent) bool {
		return e.Verb != "list" || !strings.Contains(e.RequestURI, "/pods?") || strings.Contains(e.RequestURI, "labelSelector")
	})
	if len(lists) != 1 {
		t.Errorf("it should list the pods once, and follow them from there: %+v", lists)
	}

	s.kubectl("set", "env", "deployment/storefront", "PORT-")
	must(t, s.err)
	must(t, w.AwaitCause(ctx, "env-missing"))
	s.kubectl("rollout", "undo", "deployment/storefront")
	must(t, s.err)
	_, err = w.Await(ctx, report.Cleared, "storefront")
	must(t, err)
	for _, e := range auditLog(t, name) {
		if !slices.Contains([]string{"get", "list", "watch"}, e.Verb) {
			t.Errorf("%s %s", e.Verb, e.RequestURI)
		}
	}
	t.Log(w.Timeline(""))
}
