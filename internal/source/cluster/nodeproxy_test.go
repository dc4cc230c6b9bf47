package cluster

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

const proxyRoot = "/api/v1/nodes/n1/proxy"

var (
	runningOnN1 = evidence.Query{Verb: evidence.RunningPods, Type: evidence.Pods.Type, Node: "n1"}
	logOfN1     = evidence.Query{Verb: evidence.KubeletLog, Node: "n1"}
)

// varLog serves files as a kubelet with no log query API does.
func varLog(files map[string]string) http.HandlerFunc {
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return http.StripPrefix(proxyRoot+"/logs/", http.FileServerFS(folder)).ServeHTTP
}

func TestRunningPodsKeepOnlyNames(t *testing.T) {
	body := `{"kind":"PodList","items":[{"metadata":{"name":"podcause-node-abcde","uid":"u0"}},
		{"metadata":{"name":"db","namespace":"shop","uid":"u1"},"spec":{"containers":[{"name":"pg","image":"private"}]}}]}`
	f := serve(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { respond(w, []byte(body)) })
	a := f.ask(runningOnN1)
	equal(t, "answer", outline(a), "present db")
	equal(t, "spec", a.Objects[0].(*corev1.Pod).Spec, corev1.PodSpec{Containers: []corev1.Container{{Name: "pg"}}})
	equal(t, "requests", f.requests(), []string{"GET " + proxyRoot + "/runningpods/"})
	body = "{}"
	equal(t, "another reply", outline(f.ask(runningOnN1)), "unknown (unreadable reply)")
}

func TestProxyRefusalIsNotRepeated(t *testing.T) {
	f := serve(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { refuse(w, 403, "no") })
	var queries []evidence.Query
	for i := range 10 {
		queries = append(queries, evidence.Query{Verb: evidence.KubeletLog, Node: fmt.Sprint("n", i)})
	}
	for _, a := range f.fetch(append(queries, runningOnN1)...) {
		equal(t, "answer", outline(a), "unknown (forbidden)")
	}
	equal(t, "requests", len(f.requests()), 1)
}

func TestSilenceIsBlamedOnKubeletOrRuntime(t *testing.T) {
	dead := serve(t, Options{}, hang)
	dead.deadlines.log = within(brief)
	equal(t, "log", outline(dead.ask(logOfN1)), "unknown (timed out)")
	equal(t, "pods", outline(dead.ask(runningOnN1)), "unknown (timed out)")
	equal(t, "requests", len(dead.requests()), 1)

	f := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "runningpods") {
			<-r.Context().Done()
		}
		respond(w, []byte("E0203 04:00:00.000000 1 a.go:1] PLEG is not healthy\n"))
	})
	f.deadlines.log = within(3 * brief)
	equal(t, "pods", f.ask(runningOnN1).Why, string(errRuntimeSilent))
	equal(t, "log", outline(f.ask(logOfN1)), "present")
}

func TestKubeletLogForms(t *testing.T) {
	at := time.Date(2001, 2, 3, 4, 0, 0, 0, time.UTC)
	const busy = "E0203 04:00:00.000000     812 op.go:3] unmount failed"
	joined := []evidence.LogLine{{At: at, Text: busy + "\nOutput: target is busy"}}
	const jsonError = `{"ts":981172800000.0,"msg":"failed","err":"busy"}`
	for name, c := range map[string]struct {
		kubelet http.HandlerFunc
		want    []evidence.LogLine
	}{
		"query API": {func(w http.ResponseWriter, _ *http.Request) {
			respond(w, []byte("Feb 03 04:00:00.000100 n1 kubelet[812]: "+busy+"\nFeb 03 04:00:00.000200 n1 kubelet[812]: Output: target is busy\n"))
		}, joined},
		"tail of a file": {varLog(map[string]string{"kubelet.log": "E0101 00:00:00.000000 1 a.go:1] too old\n" +
			strings.Repeat("I0203 03:00:00.000000 1 a.go:1] noise\n  more noise\n", 30_000) + busy + "\nOutput: target is busy\n"}), joined},
		"shared syslog": {varLog(map[string]string{"kubelet.log": "", "syslog": "Feb  3 04:00:00 n1 k3s[812]: " + busy +
			"\nFeb  3 04:00:00 n1 sshd[9]: welcome\nFeb  3 04:00:00 n1 k3s[812]: Output: target is busy\n"}), joined},
		"JSON": {varLog(map[string]string{"kubelet/kubelet.log": jsonError + "\n" + `{"ts":981172800001.0,"msg":"fine","v":0}`}),
			[]evidence.LogLine{{At: at, Text: jsonError}}},
		"repeats, from last year": {varLog(map[string]string{"kubelet.log": "W1231 01:00:00.000000 1 a.go:1] retry at 2000-12-31 01:00:02\n" +
			"W1231 02:00:00.000000 1 a.go:1] retry at 2000-12-31 02:00:04\n"}),
			[]evidence.LogLine{{At: time.Date(2000, 12, 31, 2, 0, 0, 0, time.UTC), Text: "W1231 02:00:00.000000 1 a.go:1] retry at 2000-12-31 02:00:04"}}},
	} {
		got := serve(t, Options{}, c.kubelet).ask(logOfN1).Log
		equal(t, name, got.Lines, c.want)
		if got.Since.IsZero() || len(c.want) > 0 && got.Since.After(c.want[0].At) {
			t.Errorf("%s: the log is said to reach back to %v", name, got.Since)
		}
	}
	none := serve(t, Options{}, varLog(map[string]string{"dpkg.log": "", "messages": "Feb  3 04:00:00 n1 cron[1]: ran\n"}))
	equal(t, "no log", none.ask(logOfN1).Why, string(errNoKubeletLog))
}
