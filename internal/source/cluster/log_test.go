package cluster

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/podcause/podcause/internal/evidence"
)

const stamp = "2001-02-03T05:05:06.5+01:00 "

func logQuery(pod, node string) evidence.Query {
	q := podQuery(evidence.ReadLog, pod)
	q.Node, q.Container, q.Previous = node, "app", true
	return q
}

func TestLogLines(t *testing.T) {
	f := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		equal(t, "request", r.URL.String(), "/api/v1/namespaces/shop/pods/api/log?container=app&previous=true&tailLines=600&timestamps=true")
		fmt.Fprint(w, stamp+"  indented\r\n", stamp+"\n", "no stamp\n", stamp+"bad \xff")
	})
	at := serverTime.Add(time.Second / 2)
	equal(t, "log", f.ask(logQuery("api", "node1")).Log, &evidence.Log{Lines: []evidence.LogLine{
		{At: at, Text: "  indented"}, {At: at}, {Text: "no stamp"}, {At: at, Text: "bad \uFFFD"},
	}})
}

func TestWhatIsNotALog(t *testing.T) {
	for _, c := range []struct {
		code       int
		text, want string
	}{
		{400, `previous terminated container "app" in pod "api" not found`, "absent"},
		{400, `container "app" in pod "api" is waiting to start: ContainerCreating`, "absent"},
		{400, `container app is not valid for pod api`, "unknown (refused with HTTP 400)"},
		{204, "", "absent"},
		{200, "unable to retrieve container logs for containerd://1f", "absent"},
		{200, `failed to try resolving symlinks in path "/var/log/pods/0.log"`, "absent"},
		{200, "rpc error: code = Unavailable", "unknown (the kubelet could not read the log)"},
		{200, stamp + "unable to retrieve container logs for a pod that I watch", "present"},
		{200, "", "present"},
	} {
		f := serve(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
			if c.code >= 400 {
				refuse(w, c.code, c.text)
				return
			}
			w.WriteHeader(c.code)
			fmt.Fprint(w, c.text)
		})
		a := f.ask(logQuery("api", "node1"))
		equal(t, c.text, summarize(a), c.want)
		equal(t, c.text+" has a log", a.Log != nil, c.want == "present")
	}
}

func TestLargeLogsKeepTheirEnd(t *testing.T) {
	for name, c := range map[string]struct {
		start string
		cut   bool
	}{
		"one long line":   {stamp + strings.Repeat("x", 10<<20) + "\n", false},
		"many long lines": {strings.Repeat(stamp+strings.Repeat("x", 5000)+"\n", 300), true},
		"many lines":      {strings.Repeat(stamp+"x\n", 5000), true},
	} {
		log := must(readTail(strings.NewReader(c.start + stamp + "panic\n")))
		size := 0
		for _, line := range log.Lines {
			size += len(line.Text)
		}
		if size > maxKeptBytes || len(log.Lines) > tailLines || len(log.Lines[0].Text) > maxLineBytes {
			t.Errorf("%s: kept %d bytes in %d lines", name, size, len(log.Lines))
		}
		equal(t, name+" ends with", log.Lines[len(log.Lines)-1].Text, "panic")
		equal(t, name+" is cut", log.Cut, c.cut)
	}
}

func TestAnEndlessLogIsAGap(t *testing.T) {
	f := serve(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		line := stamp + strings.Repeat("x", 1<<20) + "\n"
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, line)
		}
	})
	equal(t, "answer", summarize(f.ask(logQuery("api", "node1"))), "unknown (reply too large)")
}

func TestADeadKubeletCostsOneWait(t *testing.T) {
	status := func(code int, text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0")
			refuse(w, code, text)
		}
	}
	for name, c := range map[string]struct {
		handle   http.HandlerFunc
		want     string
		requests int
	}{
		"hung":          {hang, evidence.TimedOut, 1},
		"partitioned":   {status(503, "error trying to reach service"), "kubelet unreachable", 1},
		"down":          {status(500, `Get "https://node1:10250/containerLogs/shop/a/app": connection refused`), "kubelet unreachable", 1},
		"one container": {status(500, "no such file"), "server error 500", 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
				if !strings.Contains(r.URL.Path, "elsewhere") {
					c.handle(w, r)
				}
			})
			f.deadlines.log.idle = time.Second
			for _, pod := range []string{"a", "b", "c"} {
				equal(t, pod, f.ask(logQuery(pod, "node1")).Why, c.want)
			}
			equal(t, "requests", len(f.requests()), c.requests)
			equal(t, "another node", summarize(f.ask(logQuery("elsewhere", "node2"))), "present")
		})
	}
}
