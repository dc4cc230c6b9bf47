package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const (
	opsPods   = "/api/v1/namespaces/ops/pods"
	readyNode = `{"metadata":{"name":"n1"}}`
	finished  = `{"containerStatuses":[{"name":"capture","state":{"terminated":{"exitCode":0}}}]}`
)

// podServer holds at most one pod.
type podServer struct {
	node, status string
	// admit, if set, may answer a create itself. It calls store to keep the pod.
	admit      func(w http.ResponseWriter, r *http.Request, store func())
	onRead     func()
	deleteCode int

	mu        sync.Mutex
	sent, pod *corev1.Pod
}

func (p *podServer) handle(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		pod := &corev1.Pod{}
		_ = json.Unmarshal(must(io.ReadAll(r.Body)), pod)
		_ = json.Unmarshal([]byte(p.status), &pod.Status)
		store := func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.sent, p.pod = pod, pod
		}
		if p.admit == nil {
			store()
		} else {
			p.admit(w, r, store)
		}
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case r.URL.Path == "/api/v1/nodes/n1":
		respond(w, []byte(p.node))
	case p.pod == nil:
		refuse(w, 404, "not found")
	case r.Method == http.MethodDelete && p.deleteCode != 0:
		refuse(w, p.deleteCode, "no")
	case r.Method == http.MethodDelete:
		p.pod = nil
	case strings.HasSuffix(r.URL.Path, "/log"):
		respond(w, []byte("output"))
	default:
		if p.onRead != nil {
			p.onRead()
		}
		respond(w, asJSON(p.pod))
	}
}

// run gives the output or the error of one run, and the error of closing.
func (p *podServer) run(ctx context.Context, t *testing.T) (result string, closing error) {
	runner := serve(t, Options{NodePodNamespace: "ops"}, p.handle).NodePods("busybox")
	var out strings.Builder
	if err := runner.Run(ctx, "n1", "echo $$ $(id)", &out); err != nil {
		out.WriteString(err.Error())
	}
	return out.String(), runner.Close()
}

func TestNodePodIsAlwaysRemoved(t *testing.T) {
	refusing := func(code int, text string) func(*podServer, func()) {
		return func(p *podServer, _ func()) {
			p.admit = func(w http.ResponseWriter, _ *http.Request, _ func()) { refuse(w, code, text) }
		}
	}
	withStatus := func(status string) func(*podServer, func()) {
		return func(p *podServer, _ func()) { p.status = status }
	}
	onNode := func(node string) func(*podServer, func()) { return func(p *podServer, _ func()) { p.node = node } }
	for name, c := range map[string]struct {
		arrange func(p *podServer, cancel func())
		want    string
	}{
		"success":      {withStatus(finished), "output"},
		"no image":     {withStatus(`{"containerStatuses":[{"name":"capture","state":{"waiting":{"reason":"ErrImagePull"}}}]}`), "--node-image"},
		"no shell":     {withStatus(`{"containerStatuses":[{"name":"capture","state":{"terminated":{"reason":"StartError"}}}]}`), "did not start"},
		"full node":    {withStatus(`{"phase":"Failed","reason":"OutOfpods"}`), "(OutOfpods); use --node-exec"},
		"Pod Security": {refusing(403, `pods "x" is forbidden: violates PodSecurity "baseline:latest"`), "Pod Security does not allow privileged pods in namespace ops"},
		"RBAC":         {refusing(403, `pods is forbidden: User "u" cannot create resource "pods"`), "not allowed to create pods"},
		"webhook":      {refusing(400, `admission webhook "w" denied the request: no hostPID`), "no hostPID); choose another namespace with --node-namespace"},
		"no namespace": {refusing(404, `namespaces "ops" not found`), "namespace ops does not exist"},
		"Windows":      {onNode(`{"metadata":{"name":"n1","labels":{"kubernetes.io/os":"windows"}}}`), "Windows"},
		"Fargate":      {onNode(`{"metadata":{"name":"n1","labels":{"eks.amazonaws.com/compute-type":"fargate"}}}`), "virtual"},
		"lost node":    {onNode(`{"metadata":{"name":"n1"},"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}`), "NotReady"},
		"cancelled":    {func(p *podServer, cancel func()) { p.status, p.onRead = "{}", cancel }, "did not start"},
		"cancelled before the create lands": {func(p *podServer, cancel func()) {
			p.admit = func(_ http.ResponseWriter, r *http.Request, store func()) {
				cancel()
				slow, stop := context.WithTimeout(r.Context(), 2*refusalWait)
				defer stop()
				<-slow.Done()
				store()
			}
		}, "interrupted"},
		"the create's reply is lost": {func(p *podServer, _ func()) {
			p.admit = func(_ http.ResponseWriter, _ *http.Request, store func()) {
				store()
				panic(http.ErrAbortHandler)
			}
		}, "connection lost"},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			p := &podServer{node: readyNode, status: finished}
			c.arrange(p, cancel)
			got, closing := p.run(ctx, t)
			if !strings.Contains(got, c.want) || closing != nil || p.pod != nil {
				t.Errorf("got %q, want %q; closing: %v; pod left: %t", got, c.want, closing, p.pod != nil)
			}
		})
	}
}

func TestNodePodThatStaysIsNamed(t *testing.T) {
	p := &podServer{node: readyNode, status: finished, deleteCode: 403}
	if _, closing := p.run(t.Context(), t); !strings.Contains(fmt.Sprint(closing), "kubectl delete pod -n ops "+p.sent.Name) {
		t.Errorf("closing: %v", closing)
	}
	equal(t, "command", p.sent.Spec.Containers[0].Command, []string{"sh", "-c", "echo $$$$ $$(id)"})
	equal(t, "deadline", *p.sent.Spec.ActiveDeadlineSeconds, nodePodSeconds)
}

func TestGuardKeepsNodePodsAndDryRunsApart(t *testing.T) {
	const ours = `{"metadata":{"name":"podcause-node-abcde"}}`
	requests := []struct{ name, method, path, body string }{
		{"create", "POST", opsPods, ours},
		{"delete", "DELETE", opsPods + "/podcause-node-abcde", deleteNow},
		{"dry run", "DELETE", opsPods + "/api-0", `{"dryRun":["All"]}`},
		{"review", "POST", accessReviewPath, "{}"},
		{"create another pod", "POST", opsPods, `{"metadata":{"name":"api-0"}}`},
		{"create elsewhere", "POST", "/api/v1/namespaces/shop/pods", ours},
		{"delete another run's", "DELETE", opsPods + "/podcause-node-other", deleteNow},
		{"delete elsewhere", "DELETE", "/api/v1/namespaces/shop/pods/podcause-node-abcde", deleteNow},
		{"delete all", "DELETE", opsPods, deleteNow},
		{"exec", "POST", opsPods + "/podcause-node-abcde/exec", ours},
	}
	for opts, want := range map[*Options][]string{
		{}:                        nil,
		{NodePodNamespace: "ops"}: {"create", "delete"},
		{AllowDryRun: true}:       {"dry run", "review"},
	} {
		f := serve(t, *opts, func(http.ResponseWriter, *http.Request) {})
		var passed []string
		for _, r := range requests {
			if f.do(t.Context(), request{method: r.method, suffix: r.path, body: json.RawMessage(r.body), deadline: f.deadlines.object}, discard) == nil {
				passed = append(passed, r.name)
			}
		}
		if !slices.Equal(passed, want) || len(f.requests()) != len(want) {
			t.Errorf("%+v passed %q, want %q", opts, passed, want)
		}
	}
}
