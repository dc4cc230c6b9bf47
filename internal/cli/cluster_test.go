package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"
)

const kubeconfig = `
apiVersion: v1
kind: Config
current-context: staging
contexts: [{name: staging, context: {cluster: mock, namespace: shop}}]
clusters: [{name: mock, cluster: {server: %q}}]
`

const mockPods = `
- metadata: {name: api-0, namespace: shop, uid: u1, labels: {app: api}, creationTimestamp: "2026-03-02T09:00:00Z"}
  spec:
    nodeName: n1
    restartPolicy: Always
    containers: [{name: api, image: api, env: [{name: DB_PASSWORD, value: hunter2}]}]
  status:
    phase: Running
    containerStatuses:
    - name: api
      restartCount: 7
      state: {waiting: {reason: CrashLoopBackOff}}
      lastState: {terminated: {exitCode: 1, reason: Error, startedAt: "2026-03-02T09:13:00Z", finishedAt: "2026-03-02T09:13:01Z"}}
- metadata: {name: job-0, namespace: batch, uid: u3, deletionTimestamp: "2026-03-02T08:00:00Z", deletionGracePeriodSeconds: 30}
  spec: {nodeName: n1, containers: [{name: job, image: job}]}
  status: {phase: Running, containerStatuses: [{name: job, state: {running: {}}}]}
- metadata: {name: web-0, namespace: shop, uid: u2, labels: {app: web}}
  spec: {nodeName: n1, containers: [{name: web, image: web}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
`

var podsPath = regexp.MustCompile(`^/api/v1(?:/namespaces/([^/]+))?/pods(?:/([^/]+)(/log)?)?$`)

// cluster [down|expired|silent|silent-logs|no-pods] serves three pods on loopback,
// one crashing and one stuck, forbids all else, and writes a kubeconfig for it. A
// request left unanswered creates the file "waiting".
func startCluster(ts *testscript.TestScript, _ bool, args []string) {
	fault := strings.Join(args, "")
	server := httptest.NewServer(mockCluster(fault, ts.MkAbs("waiting")))
	ts.Defer(server.Close)
	ts.Setenv("ADDRESS", server.Listener.Addr().String())
	if fault == "down" {
		server.Close()
	}
	ts.Check(os.WriteFile(ts.Getenv("KUBECONFIG"), fmt.Appendf(nil, kubeconfig, server.URL), 0o600))
}

func mockCluster(fault, waiting string) http.HandlerFunc {
	var pods []corev1.Pod
	if err := yaml.UnmarshalStrict([]byte(mockPods), &pods); err != nil {
		panic(err)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", "Mon, 02 Mar 2026 09:14:00 GMT")
		w.Header().Set("Content-Type", "application/json")
		path := podsPath.FindStringSubmatch(r.URL.Path)
		switch {
		case fault == "expired", r.Method != http.MethodGet, !strings.HasPrefix(r.UserAgent(), "kubectl-podcause/"):
			refuse(w, http.StatusUnauthorized, metav1.StatusReasonUnauthorized)
		case fault == "silent", fault == "silent-logs" && path != nil && path[3] != "":
			_ = os.WriteFile(waiting, nil, 0o600)
			<-r.Context().Done()
		case r.URL.Path == "/version":
			fmt.Fprint(w, "{}")
		case r.URL.Path == "/api/v1/namespaces":
			fmt.Fprint(w, `{"kind":"NamespaceList","apiVersion":"v1","items":[{"metadata":{"name":"shop"}}]}`)
		case path == nil, fault == "no-pods":
			refuse(w, http.StatusForbidden, metav1.StatusReasonForbidden)
		case path[3] != "" && path[2] == "job-0":
			fmt.Fprintln(w, "2026-03-02T07:59:00Z working")
		case path[3] != "":
			fmt.Fprintln(w, "2026-03-02T09:13:00.5Z fatal: the ledger refused hunter2")
		default:
			servePods(w, pods, path[1], path[2], r.URL.Query())
		}
	}
}

func servePods(w http.ResponseWriter, pods []corev1.Pod, namespace, name string, query url.Values) {
	byLabel, _ := labels.Parse(query.Get("labelSelector"))
	byField := fields.ParseSelectorOrDie(query.Get("fieldSelector"))
	list := corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
	for _, pod := range pods {
		selected := byLabel.Matches(labels.Set(pod.Labels)) && byField.Matches(fields.Set{"metadata.name": pod.Name, "spec.nodeName": pod.Spec.NodeName})
		if (namespace == "" || namespace == pod.Namespace) && (name == "" || name == pod.Name) && selected {
			pod.APIVersion, pod.Kind = "v1", "Pod"
			list.Items = append(list.Items, pod)
		}
	}
	switch {
	case name == "":
		_ = json.NewEncoder(w).Encode(list)
	case len(list.Items) == 0:
		refuse(w, http.StatusNotFound, metav1.StatusReasonNotFound)
	default:
		_ = json.NewEncoder(w).Encode(list.Items[0])
	}
}

func refuse(w http.ResponseWriter, code int, reason metav1.StatusReason) {
	w.WriteHeader(code)
	fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"reason":%q}`, code, reason)
}
