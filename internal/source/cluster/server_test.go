package cluster

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/podcause/podcause/internal/evidence"
)

// serverTime is far from any clock that runs the tests.
var serverTime = time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)

// brief is the deadline in tests whose server never answers.
const brief = 300 * time.Millisecond

// fake is an API server on loopback, and a source that reads it.
type fake struct {
	*Source
	t        *testing.T
	url      string
	logMu    sync.Mutex
	received []string
}

func serve(t *testing.T, opts Options, handle http.HandlerFunc) *fake {
	t.Helper()
	f := &fake{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", serverTime.Format(http.TimeFormat))
		if r.URL.Path == "/version" {
			return
		}
		f.logMu.Lock()
		f.received = append(f.received, r.Method+" "+r.URL.Path)
		f.logMu.Unlock()
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	f.url, f.Source = server.URL, sourceFor(t, &rest.Config{Host: server.URL}, opts)
	return f
}

func sourceFor(t *testing.T, config *rest.Config, opts Options) *Source {
	t.Helper()
	s, err := New(config, opts)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (f *fake) requests() []string {
	f.logMu.Lock()
	defer f.logMu.Unlock()
	return slices.Sorted(slices.Values(f.received))
}

func (f *fake) fetch(queries ...evidence.Query) map[evidence.Query]evidence.Answer {
	f.t.Helper()
	answers, err := f.Fetch(f.t.Context(), queries)
	if err != nil {
		f.t.Fatal(err)
	}
	for _, q := range queries {
		if a := answers[q]; (a.State == evidence.Unknown) != (a.Why != "") {
			f.t.Errorf("%+v is %v with the reason %q", q, a.State, a.Why)
		}
	}
	return answers
}

func (f *fake) ask(q evidence.Query) evidence.Answer {
	f.t.Helper()
	return f.fetch(q)[q]
}

// summarize gives an answer's state, its reason and the names of its objects.
func summarize(a evidence.Answer) string {
	text := a.State.String()
	if a.Why != "" {
		text += " (" + a.Why + ")"
	}
	for _, o := range a.Objects {
		text += " " + o.GetName()
	}
	return text
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(evidence.Answer{})); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type message interface{ Marshal() ([]byte, error) }

func asJSON(m message) []byte { return must(json.Marshal(m)) }

func asProtobuf(m message) []byte {
	envelope := runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: "v1"}, Raw: must(m.Marshal())}
	return append([]byte(protobufMagic), must(envelope.Marshal())...)
}

var encodings = map[string]func(message) []byte{"json": asJSON, "protobuf": asProtobuf}

// respond ignores a failed write, since a client may hang up at any point.
func respond(w http.ResponseWriter, body []byte) { _, _ = w.Write(body) }

func refuse(w http.ResponseWriter, code int, text string) {
	w.WriteHeader(code)
	respond(w, asProtobuf(&metav1.Status{Status: metav1.StatusFailure, Code: int32(code), Message: text}))
}

func hang(w http.ResponseWriter, r *http.Request) {
	w.(http.Flusher).Flush()
	<-r.Context().Done()
}

// pendingPod is a suspect, labelled with its own name.
func pendingPod(namespace, name string) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name), Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{NodeName: "node1"},
		Status:     corev1.PodStatus{Phase: corev1.PodPending},
	}
}

func podList(next string, names ...string) *corev1.PodList {
	list := &corev1.PodList{ListMeta: metav1.ListMeta{Continue: next}}
	for _, name := range names {
		list.Items = append(list.Items, pendingPod("shop", name))
	}
	return list
}

func podQuery(verb evidence.Verb, name string) evidence.Query {
	return evidence.Query{Verb: verb, Type: evidence.Pods.Type, Namespace: "shop", Name: name}
}
