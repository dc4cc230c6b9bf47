//go:build e2e

package scale

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/podcause/podcause/internal/evidence"
)

func TestEachResourceRefused(t *testing.T) {
	var asked sync.Map
	scan(t, func(_ http.ResponseWriter, r *http.Request) bool {
		asked.Store(resourceOf(r), true)
		return false
	}).wantRight(t)
	asked.Delete("")
	for _, needed := range []string{"pods", "nodes", "leases", "events", "logs"} {
		if _, ok := asked.Load(needed); !ok {
			t.Errorf("a scan did not read %s", needed)
		}
	}
	for key := range asked.Range {
		resource := key.(string)
		for code, reason := range map[int]string{http.StatusForbidden: "Forbidden", http.StatusInternalServerError: "InternalError"} {
			t.Run(resource+"/"+reason, func(t *testing.T) {
				o := scan(t, func(w http.ResponseWriter, r *http.Request) bool {
					return resourceOf(r) == resource && refuse(w, code, reason)
				})
				switch {
				case resource == "pods" && code == http.StatusForbidden:
					if o.exit != 2 || !strings.Contains(o.stderr, "pods") {
						t.Errorf("exit %d: %s", o.exit, o.stderr)
					}
				case resource == "pods":
					o.wantIncomplete(t)
				default:
					o.wantGap(t, resource, "")
					if o.Right+o.Vague != len(cluster.Broken) {
						t.Errorf("%d of %d broken pods are reported", o.Right+o.Vague, len(cluster.Broken))
					}
				}
			})
		}
	}
}

func TestThrottled(t *testing.T) {
	var seen sync.Map
	scan(t, func(w http.ResponseWriter, r *http.Request) bool {
		if _, again := seen.LoadOrStore(resourceOf(r), true); again {
			return false
		}
		w.Header().Set("Retry-After", "1")
		return refuse(w, http.StatusTooManyRequests, "TooManyRequests")
	}).wantRight(t)
}

func TestExpiredContinueToken(t *testing.T) {
	var expired atomic.Bool
	scan(t, func(w http.ResponseWriter, r *http.Request) bool {
		query := r.URL.Query()
		switch {
		case !isScan(r):
			return false
		case query.Has("continue") && !expired.Swap(true):
			return refuse(w, http.StatusGone, "Expired")
		}
		// As a server does whose cache is off.
		query.Del("resourceVersion")
		query.Set("limit", "500")
		r.URL.RawQuery = query.Encode()
		return false
	}).wantRight(t)
	if !expired.Load() {
		t.Error("no second page was asked for")
	}
}

func TestCutList(t *testing.T) {
	cutting := func(times int32) fault {
		var cuts atomic.Int32
		return func(w http.ResponseWriter, r *http.Request) bool {
			if !isScan(r) || cuts.Add(1) > times {
				return false
			}
			sendHalf(w, r)
			panic(http.ErrAbortHandler)
		}
	}
	scan(t, cutting(1)).wantRight(t)
	o := scan(t, cutting(100))
	o.wantIncomplete(t)
	if o.Scanned.Pods == 0 || o.Scanned.Pods >= pods {
		t.Errorf("half a list counted %d pods", o.Scanned.Pods)
	}
}

func TestReplyThatNeverEnds(t *testing.T) {
	endless := func(when func(*http.Request) bool) fault {
		return func(w http.ResponseWriter, r *http.Request) bool {
			if when(r) {
				sendHalf(w, r)
				<-r.Context().Done()
			}
			return when(r)
		}
	}
	scan(t, endless(isScan), "--timeout=5s").wantIncomplete(t)
	o := scan(t, endless(func(r *http.Request) bool { return resourceOf(r) == "nodes" }), "--request-timeout=3s")
	o.wantGap(t, "nodes", evidence.TimedOut)
	if o.Right+o.Vague != len(cluster.Broken) {
		t.Errorf("%d of %d broken pods are reported", o.Right+o.Vague, len(cluster.Broken))
	}
}

// A run that runs out of time before it has read a pod's node must still name the pod.
func TestTimeRunsOutAfterTheScan(t *testing.T) {
	o := scan(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if resourceOf(r) == "nodes" {
			<-r.Context().Done()
		}
		return resourceOf(r) == "nodes"
	}, "--timeout=8s")
	o.wantGap(t, "nodes", evidence.TimedOut)
	if o.Right+o.Vague != len(cluster.Broken) {
		t.Errorf("%d of %d broken pods are reported", o.Right+o.Vague, len(cluster.Broken))
	}
}

func TestJSONOnly(t *testing.T) {
	scan(t, func(_ http.ResponseWriter, r *http.Request) bool {
		r.Header.Set("Accept", "application/json")
		return false
	}).wantRight(t)
}

func TestLatency(t *testing.T) {
	scan(t, func(http.ResponseWriter, *http.Request) bool {
		time.Sleep(200 * time.Millisecond)
		return false
	}).wantRight(t)
}

func TestDeadAggregatedAPI(t *testing.T) {
	const dead = `{"apiVersion":"apiregistration.k8s.io/v1","kind":"APIService","metadata":{"name":"v1beta1.metrics.k8s.io"},"spec":{"group":"metrics.k8s.io",
		"version":"v1beta1","groupPriorityMinimum":100,"versionPriority":100,"insecureSkipTLSVerify":true,"service":{"namespace":"kube-system","name":"gone"}}}`
	admin(t, dead, "create", "-f", "-")
	defer admin(t, "", "delete", "apiservice", "v1beta1.metrics.k8s.io")
	admin(t, "", "wait", "--for=condition=Available=False", "apiservice/v1beta1.metrics.k8s.io", "--timeout=2m")
	pass := func(http.ResponseWriter, *http.Request) bool { return false }
	scan(t, pass).wantRight(t)
	// This type is found by discovery alone.
	_, wait := start(t, pass, "-n", "team-000", "controllerrevision/none")
	if o := wait(); o.exit != 2 || !strings.Contains(o.stderr, `controllerrevision "none" not found`) {
		t.Errorf("exit %d: %s", o.exit, o.stderr)
	}
}

// A process cannot be given a clock of its own, so the server's is moved instead.
func TestSkewedClock(t *testing.T) {
	for _, skew := range []time.Duration{time.Hour, -30 * time.Minute} {
		serverTime := time.Now().Add(skew).UTC().Truncate(time.Second)
		o := scan(t, func(w http.ResponseWriter, r *http.Request) bool {
			reply := httptest.NewRecorder()
			upstream.ServeHTTP(reply, r)
			maps.Copy(w.Header(), reply.Header())
			w.Header().Set("Date", serverTime.Format(http.TimeFormat))
			w.WriteHeader(reply.Code)
			_, _ = w.Write(reply.Body.Bytes())
			return true
		})
		if o.wantRight(t); !o.ObservedAt.Equal(serverTime) {
			t.Errorf("observed at %v, and the server says %v", o.ObservedAt, serverTime)
		}
	}
}

func brokenPods(state string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(cluster.Broken)), func(name string) bool { return cluster.Broken[name] != state })
}

func TestHugeLogs(t *testing.T) {
	namespace, pod, _ := strings.Cut(brokenPods("crash-exit1")[0], "/")
	withLog := func(piece string, times int) outcome {
		_, wait := start(t, func(w http.ResponseWriter, r *http.Request) bool {
			if resourceOf(r) != "logs" {
				return false
			}
			for range times {
				if _, err := w.Write([]byte(piece)); err != nil {
					return true
				}
			}
			_, _ = w.Write([]byte("\nsh: DB_URL: parameter not set\n"))
			return true
		}, "-n", namespace, pod)
		return wait()
	}
	if o := withLog(strings.Repeat("x", 1<<20), 10); len(o.Incidents) != 1 || o.Incidents[0].Cause != "env-missing" {
		t.Errorf("after a line of 10 MB: %+v %s", o.Incidents, o.stderr)
	}
	// A kubelet sends only the tail. This one sends a gigabyte.
	o := withLog(strings.Repeat(strings.Repeat("x", 127)+"\n", 1<<13), 1<<10)
	if o.wantGap(t, "logs", ""); o.Right != 1 {
		t.Errorf("after a log of 1 GB: %+v %s", o.Incidents, o.stderr)
	}
}

func TestInterrupted(t *testing.T) {
	reached := make(chan struct{})
	var once sync.Once
	cmd, wait := start(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if resourceOf(r) != "events" {
			return false
		}
		once.Do(func() { close(reached) })
		<-r.Context().Done()
		return true
	}, "-A")
	select {
	case <-reached:
	case <-time.After(time.Minute):
		t.Error("no Event was asked for")
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	o := wait()
	if o.wantGap(t, "events", "interrupted"); o.exit != 130 || o.Right+o.Vague != len(cluster.Broken) {
		t.Errorf("exit %d with %d of %d broken pods", o.exit, o.Right+o.Vague, len(cluster.Broken))
	}
}

// This changes the cluster, so it is last.
func TestPodsDeletedDuringTheScan(t *testing.T) {
	victims := slices.Concat(brokenPods("crash-exit1")[:2], brokenPods("terminating-node")[:2])
	var once sync.Once
	o := scan(t, func(_ http.ResponseWriter, r *http.Request) bool {
		// The first question that follows from the list.
		if resourceOf(r) == "nodes" {
			once.Do(func() {
				for _, victim := range victims {
					namespace, pod, _ := strings.Cut(victim, "/")
					admin(t, "", "delete", "pod", "-n", namespace, pod, "--force")
				}
			})
		}
		return false
	}, "--request-timeout=1m")
	o.wantRight(t)
}
