package cluster

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/kubeletlog"
)

const proxyRoot = "/api/v1/nodes/n1/proxy"

var (
	runningOnN1 = evidence.Query{Verb: evidence.RunningPods, Type: evidence.Pods.Type, Node: "n1"}
	logOfN1     = evidence.Query{Verb: evidence.KubeletLog, Node: "n1"}
)

// varLog serves files as a kubelet with no log query API does.
func varLog(modified time.Time, files map[string]string) http.HandlerFunc {
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text), ModTime: modified}
	}
	return http.StripPrefix(proxyRoot+"/logs/", http.FileServerFS(folder)).ServeHTTP
}

func TestRunningPodsKeepOnlyNames(t *testing.T) {
	body := `{"kind":"PodList","items":[{"metadata":{"name":"podcause-node-abcde","uid":"u0"}},
		{"metadata":{"name":"db","namespace":"shop","uid":"u1"},"spec":{"containers":[{"name":"pg","image":"private"}]}}]}`
	f := serve(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { respond(w, []byte(body)) })
	a := f.ask(runningOnN1)
	equal(t, "answer", summarize(a), "present db")
	equal(t, "spec", a.Objects[0].(*corev1.Pod).Spec, corev1.PodSpec{Containers: []corev1.Container{{Name: "pg"}}})
	equal(t, "requests", f.requests(), []string{"GET " + proxyRoot + "/runningpods/"})
	body = "{}"
	equal(t, "another reply", summarize(f.ask(runningOnN1)), "unknown (unreadable reply)")
}

func TestProxyRefusalIsNotRepeated(t *testing.T) {
	f := serve(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { refuse(w, 403, "no") })
	var queries []evidence.Query
	for i := range 10 {
		queries = append(queries, evidence.Query{Verb: evidence.KubeletLog, Node: fmt.Sprint("n", i)})
	}
	for _, a := range f.fetch(append(queries, runningOnN1)...) {
		equal(t, "answer", summarize(a), "unknown (forbidden)")
	}
	equal(t, "requests", len(f.requests()), 1)
}

func TestSilenceIsBlamedOnKubeletOrRuntime(t *testing.T) {
	dead := serve(t, Options{}, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	dead.deadlines.log = within(brief)
	equal(t, "log", summarize(dead.ask(logOfN1)), "unknown (timed out)")
	equal(t, "log again", summarize(dead.ask(logOfN1)), "unknown (timed out)")
	equal(t, "requests", len(dead.requests()), 1)
	equal(t, "so short a wait", dead.ask(runningOnN1), evidence.Answer{Why: evidence.TimedOut, Reachability: evidence.NotReached})
	equal(t, "a full wait", reachabilityOf(context.DeadlineExceeded, deadlinesFor(time.Second).deadNode.idle), evidence.Silent)
	equal(t, "the wait of a diagnosis", reachabilityOf(context.DeadlineExceeded, deadlinesFor(0).log.idle), evidence.NotReached)

	// All but the root needs authorizing, which hangs while the kubelet's packets to the API server are dropped.
	cutOff := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != proxyRoot+"/" {
			<-r.Context().Done()
		}
		http.NotFound(w, r)
	})
	cutOff.deadlines.log = within(3 * brief)
	equal(t, "cut off", cutOff.ask(runningOnN1), evidence.Answer{Why: string(errKubeletHangs), Reachability: evidence.Replied})

	f := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "runningpods") {
			<-r.Context().Done()
		}
		respond(w, []byte("E0203 04:00:00.000000 1 a.go:1] PLEG is not healthy\n"))
	})
	f.deadlines.log = within(3 * brief)
	equal(t, "pods", f.ask(runningOnN1).Why, string(errRuntimeSilent))
	equal(t, "log", summarize(f.ask(logOfN1)), "present")
}

func TestAPatientQuestionOutwaitsAPlainOne(t *testing.T) {
	gaveUp := make(chan struct{})
	f := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-gaveUp:
			http.Error(w, "Authorization error", http.StatusInternalServerError)
		case <-r.Context().Done():
		}
	})
	f.deadlines.log = within(brief)
	patient, answer := runningOnN1, make(chan evidence.Answer)
	patient.Patient = true
	go func() { answer <- f.ask(patient) }()
	// Two in a row take longer than the patient one would, if it had their deadline.
	for range 2 {
		equal(t, "plain", f.ask(runningOnN1).Reachability, evidence.NotReached)
	}
	close(gaveUp)
	equal(t, "patient", (<-answer).Reachability, evidence.Replied)
}

func TestKubeletLogKeepsOnlyUnfinishedStarts(t *testing.T) {
	const head = "I0203 03:00:00.000000 1 op.go:3] "
	begun := func(volume string) string {
		return head + `"operationExecutor.UnmountVolume started for volume \"data\" (UniqueName: \"` + volume + `\") pod \"u\" (UID: \"u\") "`
	}
	done := func(volume string) string {
		return head + `UnmountVolume.TearDown succeeded for volume "` + volume + `" pod "u" (UID: "u")`
	}
	text := strings.Join([]string{begun("slow"), done("quick"), begun("quick"), begun("hung"), done("slow")}, "\n")
	var got []string
	for _, line := range serve(t, Options{}, varLog(time.Time{}, map[string]string{"kubelet.log": text})).ask(logOfN1).Log.Lines {
		got = append(got, line.Text)
	}
	equal(t, "lines", got, []string{done("quick"), begun("hung"), done("slow")})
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
			respond(w, []byte("Feb 03 04:00:00.000000 n1 kubelet[812]: "+busy+"\nFeb 03 04:00:00.000200 n1 kubelet[812]: Output: target is busy\n"))
		}, joined},
		"tail of a file": {varLog(at, map[string]string{"kubelet.log": "E0101 00:00:00.000000 1 a.go:1] too old\n" +
			strings.Repeat("I0203 03:00:00.000000 1 a.go:1] noise\n  more noise\n", 30_000) + busy + "\nOutput: target is busy\n"}), joined},
		"shared syslog": {varLog(at, map[string]string{"kubelet.log": "", "syslog": "Feb  3 04:00:00 n1 k3s[812]: " + busy +
			"\nFeb  3 04:00:00 n1 sshd[9]: welcome\nFeb  3 04:00:00 n1 k3s[812]: Output: target is busy\n"}), joined},
		"JSON": {varLog(at, map[string]string{"kubelet/kubelet.log": jsonError + "\n" + `{"ts":981172800001.0,"msg":"fine","v":0}`}),
			[]evidence.LogLine{{At: at, Text: jsonError}}},
		"repeats, from last year": {varLog(time.Date(2000, 12, 31, 2, 0, 0, 0, time.UTC), map[string]string{"kubelet.log": "W1231 01:00:00.000000 1 a.go:1] retry at 2000-12-31 01:00:02\n" +
			"W1231 02:00:00.000000 1 a.go:1] retry at 2000-12-31 02:00:04\n"}),
			[]evidence.LogLine{{At: time.Date(2000, 12, 31, 2, 0, 0, 0, time.UTC), Text: "W1231 02:00:00.000000 1 a.go:1] retry at 2000-12-31 02:00:04"}}},
	} {
		got := serve(t, Options{}, c.kubelet).ask(logOfN1).Log
		equal(t, name, got.Lines, c.want)
		if got.Since.IsZero() || len(c.want) > 0 && got.Since.After(c.want[0].At) {
			t.Errorf("%s: the log is said to reach back to %v", name, got.Since)
		}
	}
	none := serve(t, Options{}, varLog(at, map[string]string{"dpkg.log": "", "messages": "Feb  3 04:00:00 n1 cron[1]: ran\n"}))
	equal(t, "no log", none.ask(logOfN1), evidence.Answer{Why: string(errNoKubeletLog), Reachability: evidence.NotServed})

	broken := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".log") {
			http.Error(w, "500 Internal Server Error", http.StatusInternalServerError)
			return
		}
		varLog(at, map[string]string{"kubelet.log": busy})(w, r)
	})
	equal(t, "a log that cannot be read", broken.ask(logOfN1).Reachability, evidence.Replied)
}

func TestKubeletLogTimesAreLocal(t *testing.T) {
	at := time.Date(2001, 2, 3, 4, 0, 0, 0, time.UTC)
	const failure = "     812 op.go:3] unmount failed\n"
	journal := func(w http.ResponseWriter, _ *http.Request) {
		respond(w, []byte("Feb 03 04:00:00.000000 n1 kubelet[812]: E0202 23:00:00.000000"+failure))
	}
	file := func(modified time.Time, name, text string) http.HandlerFunc {
		return varLog(modified, map[string]string{name: text})
	}
	for name, c := range map[string]struct {
		kubelet http.HandlerFunc
		want    time.Time
	}{
		"west":                   {file(at, "kubelet.log", "E0202 23:00:00.000000"+failure), at},
		"east, by 5:45":          {file(at, "kubelet.log", "E0203 09:45:00.000000"+failure), at},
		"the journal, in UTC":    {journal, at},
		"a prefix with the zone": {file(time.Time{}, "syslog", "2001-02-02T23:00:00-05:00 n1 kubelet[812]: E0202 23:00:00.000000"+failure), at},
		"another program last": {file(at.Add(7*time.Minute), "messages",
			"Feb  2 23:00:00 n1 kubelet[812]: E0202 23:00:00.000000"+failure+"Feb  2 23:07:00 n1 cron[1]: ran\n"), at},
		"no time of the file":         {file(time.Time{}, "kubelet.log", "E0202 23:00:00.000000"+failure), time.Time{}},
		"a file that was since moved": {file(at.Add(7*time.Minute), "kubelet.log", "E0202 23:00:00.000000"+failure), time.Time{}},
	} {
		got := serve(t, Options{}, c.kubelet).ask(logOfN1).Log
		equal(t, name, []time.Time{got.Since, got.Lines[0].At, got.Until}, []time.Time{c.want, c.want, c.want})
	}
}

func TestKubeletLogKeepsUnmountsAndOwnsUpToDroppedLines(t *testing.T) {
	const done = `I0203 03:00:00.000000 1 op.go:3] UnmountVolume.TearDown succeeded for volume "v" pod "u" (UID: "u"). InnerVolumeSpecName "data"`
	var text strings.Builder
	text.WriteString(done + "\n")
	for i := range kubeletlog.MaxRecords + 1 {
		fmt.Fprintf(&text, "E0203 04:00:00.000000 1 op.go:3] UnmountVolume.TearDown failed for volume %d\n", i)
	}
	at := time.Date(2001, 2, 3, 4, 0, 0, 0, time.UTC)
	got := serve(t, Options{}, varLog(at, map[string]string{"kubelet.log": text.String()})).ask(logOfN1).Log
	equal(t, "first line", got.Lines[0].Text, done)
	equal(t, "since", got.Since, at)
}

// The kubelet's texts are those of its server's auth filter; the API server's, of apimachinery's proxy.
func TestAnyReplyOfAKubeletShowsItIsReachable(t *testing.T) {
	kubelet := func(code int, text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, text, code) }
	}
	server := func(code int, text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { refuse(w, code, text) }
	}
	relay := func(text string) http.HandlerFunc { return server(503, "error trying to reach service: "+text) }
	const who = " (user=kube-apiserver, verb=get, resource=nodes, subresource=proxy)"
	for want, replies := range map[evidence.Reachability][]http.HandlerFunc{
		evidence.Replied: {
			kubelet(500, "Authorization error"+who), kubelet(401, "Unauthorized"), kubelet(403, "Forbidden"+who),
			kubelet(500, "Internal Error: rpc error: dial unix /run/containerd/containerd.sock: connect: connection refused"),
			kubelet(200, "not JSON"), kubelet(200, "{}"),
		},
		evidence.NoHandshake: {
			relay("remote error: tls: internal error"), relay("tls: failed to verify certificate: x509: certificate has expired"), relay("net/http: TLS handshake timeout"),
		},
		evidence.NotServed:  {kubelet(405, "Debug endpoints are disabled."), kubelet(404, "404 page not found")},
		evidence.PortClosed: {relay("dial tcp 192.0.2.7:10250: connect: connection refused")},
		evidence.Silent: {
			relay("dial tcp 192.0.2.7:10250: connect: no route to host"), relay("dial tcp 192.0.2.7:10250: i/o timeout"),
			relay("proxy error from 127.0.0.1:6443 while dialing 192.0.2.7:10250, code 502: 502 Bad Gateway"),
		},
		evidence.NotReached: {
			server(403, "nodes is forbidden"), server(404, `nodes "n1" not found`), server(429, "too many requests"), server(500, "etcdserver: request timed out"),
			relay("No agent available"), relay("dial unix /run/konnectivity.socket: connect: connection refused"),
			relay("read tcp 192.0.2.1:44120->192.0.2.7:10250: i/o timeout"), relay("http2: client connection lost"),
			relay("dial tcp: lookup n1 on 192.0.2.2:53: no such host"), relay("dial tcp: lookup n1 on 192.0.2.2:53: dial tcp 192.0.2.2:53: i/o timeout"),
			relay("dial tcp: lookup n1 on 192.0.2.2:53: read udp 192.0.2.1:5->192.0.2.2:53: read: connection refused"),
			relay(`dialing proxy "192.0.2.3:8131" failed: dial tcp 192.0.2.3:8131: i/o timeout`),
			server(504, "Timeout: request did not complete within requested timeout - context deadline exceeded"),
			server(500, "no preferred addresses found; known addresses: []"), server(400, "address not allowed"),
			kubelet(502, "Bad Gateway"), kubelet(403, "access denied by the gateway"),
		},
	} {
		for i, reply := range replies {
			f := serve(t, Options{}, reply)
			// The pod was read before, so a 401 is not taken for bad credentials.
			f.answered.Store(true)
			a := f.ask(runningOnN1)
			equal(t, fmt.Sprintf("reply %d (%s)", i, a.Why), a.Reachability, want)
		}
	}
}

func TestOneKubeletsRefusalIsNotTheUsers(t *testing.T) {
	f := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, proxyRoot) {
			http.Error(w, "Forbidden (user=kube-apiserver, verb=get, resource=nodes, subresource=proxy)", http.StatusForbidden)
			return
		}
		respond(w, []byte(`{"kind":"PodList"}`))
	})
	equal(t, "n1", f.ask(runningOnN1).Why, "the kubelet refuses requests from the API server")
	equal(t, "n2", summarize(f.ask(evidence.Query{Verb: evidence.RunningPods, Type: evidence.Pods.Type, Node: "n2"})), "present")
}
