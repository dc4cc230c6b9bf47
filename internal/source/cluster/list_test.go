package cluster

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
)

func runningPod(name string, crashedAgo time.Duration) corev1.Pod {
	pod := pendingPod("shop", name)
	pod.Status = corev1.PodStatus{
		Phase:      corev1.PodRunning,
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		ContainerStatuses: []corev1.ContainerStatus{{RestartCount: 5, LastTerminationState: corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{FinishedAt: metav1.NewTime(serverTime.Add(-crashedAgo))},
		}}},
	}
	return pod
}

func TestScanKeepsSuspectsByTheServersClock(t *testing.T) {
	deleted := runningPod("deleted", time.Hour)
	deleted.DeletionTimestamp = &metav1.Time{Time: serverTime}
	list := &corev1.PodList{Items: []corev1.Pod{runningPod("looping", time.Minute), deleted, runningPod("recovered", time.Hour)}}
	for name, encode := range encodings {
		t.Run(name, func(t *testing.T) {
			f := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
				equal(t, "query", r.URL.RawQuery, "resourceVersion=0")
				respond(w, encode(list))
			})
			a := f.ask(podQuery(evidence.Scan, ""))
			equal(t, "answer", summarize(a), "present deleted looping")
			equal(t, "scanned", a.Scanned, 3)
			equal(t, "spec", a.Objects[0].(*corev1.Pod).Spec.NodeName, "node1")
		})
	}
}

func TestAScanIsNeverAbsent(t *testing.T) {
	f := serve(t, Options{}, http.NotFound)
	equal(t, "answer", summarize(f.ask(podQuery(evidence.Scan, ""))), "unknown (not a Kubernetes API)")
}

func TestNoPrefixOfAListPassesForTheWhole(t *testing.T) {
	for name, encode := range encodings {
		whole := encode(podList("", "a", "b", "c"))
		for size := range len(whole) + 1 {
			items := 0
			_, err := streamList(bytes.NewReader(whole[:size]), func(encoded) error { items++; return nil })
			if err == nil && items != 3 || err != nil && size == len(whole) {
				t.Errorf("%s cut to %d of %d bytes: %d items, error %v", name, size, len(whole), items, err)
			}
		}
	}
}

func TestJSONThatIsNotAList(t *testing.T) {
	for body, isList := range map[string]bool{
		`{"items":null}`: true, `{"items":[],"metadata":{}}`: true,
		`{"kind":"Status"}`: false, `{"items":7}`: false, `["items"]`: false,
	} {
		_, err := streamList(bytes.NewBufferString(body), func(encoded) error { return nil })
		equal(t, body, err == nil, isList)
	}
}

func TestACutScanIsReadAgainInPages(t *testing.T) {
	expired := func(resume string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusGone)
			respond(w, asProtobuf(&metav1.Status{Status: metav1.StatusFailure, ListMeta: metav1.ListMeta{Continue: resume}}))
		}
	}
	for name, encode := range encodings {
		lastPage := func(w http.ResponseWriter, _ *http.Request) { respond(w, encode(podList("", "c"))) }
		for i, c := range []struct {
			secondPage http.HandlerFunc
			want       string
		}{
			{lastPage, "present a b c"},
			{expired("resumed"), "present a b c"},
			{expired(""), "unknown (list expired) a b"},
			{http.NotFound, "unknown (incomplete list) a b"},
			{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "unknown (connection lost) a b"},
		} {
			f := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
				switch query := r.URL.Query(); {
				case !query.Has("limit"):
					whole := encode(podList("", "a", "b", "c"))
					respond(w, whole[:len(whole)/2])
				case query.Get("continue") == "":
					respond(w, encode(podList("second", "a", "b")))
				case query.Get("continue") == "second":
					c.secondPage(w, r)
				default:
					lastPage(w, r)
				}
			})
			a := f.ask(podQuery(evidence.Scan, ""))
			equal(t, fmt.Sprint(name, i), summarize(a), c.want)
			equal(t, fmt.Sprint(name, i, " scanned"), a.Scanned, len(a.Objects))
		}
	}
}

func TestAStalledListKeepsWhatArrived(t *testing.T) {
	t.Parallel()
	f := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		whole := asProtobuf(podList("", "a", "b"))
		respond(w, whole[:len(whole)-20])
		hang(w, r)
	})
	f.deadlines.list.idle = time.Second
	equal(t, "answer", summarize(f.ask(podQuery(evidence.Scan, ""))), "unknown (timed out) a")
}

func TestASlowListOutlivesTheRequestTimeout(t *testing.T) {
	t.Parallel()
	f := serve(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		for range 30 {
			fmt.Fprint(w, " ")
			w.(http.Flusher).Flush()
			time.Sleep(50 * time.Millisecond)
		}
		respond(w, asJSON(podList("", "a")))
	})
	f.deadlines = deadlinesFor(time.Second)
	equal(t, "answer", summarize(f.ask(podQuery(evidence.Scan, ""))), "present a")
}
