package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

// fakeCluster drives a watcher and the real rules through hours of synctest's fake time. It tests the
// watcher's timing, and says nothing of Kubernetes: test/scale and test/e2e do that.
type fakeCluster struct {
	t *testing.T
	*Watcher

	mu       sync.Mutex
	handlers map[evidence.Type]func(evidence.WatchEvent)
	objects  map[report.Ref]evidence.Object
	logs     map[string]string
	events   []evidence.Object
	// delay holds up the reads of a pod's log, and failing is the reason for which no Event can be read.
	delay     map[string]time.Duration
	failing   string
	down      bool
	diagnoses int
	version   int
	changes   []report.Change
}

func run(t *testing.T, test func(*fakeCluster)) {
	synctest.Test(t, func(t *testing.T) {
		w := &fakeCluster{
			t: t, handlers: map[evidence.Type]func(evidence.WatchEvent){}, objects: map[report.Ref]evidence.Object{},
			logs: map[string]string{}, delay: map[string]time.Duration{},
		}
		w.Watcher = New(Options{
			Scope: evidence.Scope{AllNamespaces: true}, Informer: w, Source: w.connect, OnNotice: func(string) {},
			OnChange: func(c report.Change) error {
				w.with(func() { w.changes = append(w.changes, c) })
				return nil
			},
		})
		go func() {
			if err := w.Run(t.Context()); !errors.Is(err, context.Canceled) {
				t.Error(err)
			}
		}()
		w.pass(time.Second)
		w.put(evidence.Nodes.Type, node(corev1.ConditionTrue))
		test(w)
	})
}

func (w *fakeCluster) with(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *fakeCluster) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// want checks what has been reported since the last call.
func (w *fakeCluster) want(want ...string) {
	w.t.Helper()
	var got []string
	w.with(func() {
		for _, c := range w.changes {
			got = append(got, fmt.Sprintf("%s %s", c.Event, c.Incident.Cause))
		}
		w.changes = nil
	})
	if !slices.Equal(got, want) {
		w.t.Fatalf("reported %q, want %q", got, want)
	}
}

func (w *fakeCluster) Inform(_ context.Context, spec evidence.WatchSpec, handle func(evidence.WatchEvent)) {
	w.with(func() {
		w.handlers[spec.Type] = func(n evidence.WatchEvent) {
			for i, s := range n.Objects {
				if s.Object != nil && !spec.Keep(s.Object, time.Now()) {
					n.Objects[i].Object = nil
				}
			}
			n.Type = spec.Type
			handle(n)
		}
	})
	handle(evidence.WatchEvent{Type: spec.Type, EventType: evidence.Listed})
	handle(evidence.WatchEvent{Type: spec.Type, EventType: evidence.Connected, ServerTime: time.Now()})
}

func (w *fakeCluster) put(t evidence.Type, o evidence.Object) {
	o = o.DeepCopyObject().(evidence.Object)
	w.with(func() {
		w.version++
		o.SetResourceVersion(strconv.Itoa(w.version))
		if w.objects[t.Ref(o.GetNamespace(), o.GetName())] = o; t == evidence.Events.Type {
			w.events = append(w.events, o)
		}
	})
	w.handlers[t](evidence.WatchEvent{EventType: evidence.Changed, Objects: []evidence.ObjectState{{Namespace: o.GetNamespace(), Name: o.GetName(), Object: o}}})
}

func (w *fakeCluster) putPod(pod *corev1.Pod) { w.put(evidence.Pods.Type, pod) }

func (w *fakeCluster) remove(name string) {
	w.with(func() { delete(w.objects, evidence.Pods.Ref("shop", name)) })
	w.handlers[evidence.Pods.Type](evidence.WatchEvent{EventType: evidence.Changed, Objects: []evidence.ObjectState{{Namespace: "shop", Name: name, Deleted: true}}})
}

func (w *fakeCluster) log(pod, line string) { w.with(func() { w.logs[pod] = line }) }

func (w *fakeCluster) connect(context.Context) (source evidence.Source, err error) {
	w.with(func() {
		if w.diagnoses++; w.down {
			err = errors.New("cannot reach the server")
		}
	})
	return fakeSource{w, wholeSeconds(time.Now())}, err
}

type fakeSource struct {
	*fakeCluster
	at time.Time
}

func (r fakeSource) Now() time.Time { return r.at }

func (r fakeSource) Fetch(_ context.Context, queries []evidence.Query) (map[evidence.Query]evidence.Answer, error) {
	answers := map[evidence.Query]evidence.Answer{}
	var slowest time.Duration
	r.with(func() {
		for _, q := range queries {
			a := evidence.Answer{State: evidence.Present}
			switch object := r.objects[q.Ref(q.Namespace, q.Name)]; {
			case q.Verb == evidence.Get && object != nil:
				a.Objects = []evidence.Object{object}
			case q.Verb == evidence.ReadLog && r.logs[q.Name] != "":
				a.Log, slowest = &evidence.Log{Lines: []evidence.LogLine{{Text: r.logs[q.Name]}}}, max(slowest, r.delay[q.Name])
			case q.Verb == evidence.EventsOf && r.failing != "":
				a = evidence.Answer{Why: r.failing}
			case q.Verb == evidence.EventsOf:
				a.Objects = slices.DeleteFunc(slices.Clone(r.events), func(e evidence.Object) bool { return e.(*corev1.Event).InvolvedObject.Name != q.Name })
			case q.Verb == evidence.List && q.Type == evidence.Pods.Type:
				for ref, o := range r.objects {
					if ref.Kind == "Pod" {
						a.Objects = append(a.Objects, o)
					}
				}
			case q.Verb != evidence.List && q.Verb != evidence.Index:
				a.State = evidence.Absent
			}
			answers[q] = a
		}
	})
	time.Sleep(slowest)
	return answers, nil
}

func node(ready corev1.ConditionStatus) *corev1.Node {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n1"}}
	n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, LastTransitionTime: metav1.Now()}}
	return n
}

func starting(name string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name), CreationTimestamp: metav1.Now()}}
	pod.Labels = map[string]string{"app": "shop"}
	pod.Spec = corev1.PodSpec{NodeName: "n1", Containers: []corev1.Container{{Name: "app", Image: "app:1"}}}
	pod.Status.Phase = corev1.PodPending
	return pod
}

func running(name string, ready bool) *corev1.Pod {
	pod, status := starting(name), map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionFalse}[ready]
	pod.Status = corev1.PodStatus{
		Phase:      corev1.PodRunning,
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: status}, {Type: corev1.ContainersReady, Status: status}},
		ContainerStatuses: []corev1.ContainerStatus{
			{Name: "app", Ready: ready, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}},
		},
	}
	return pod
}

// restarted is running and Ready between two crashes.
func restarted(name string, restarts int32, reason string) *corev1.Pod {
	pod := running(name, true)
	s := &pod.Status.ContainerStatuses[0]
	s.RestartCount = restarts
	s.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
		ExitCode: map[string]int32{"Error": 1, "OOMKilled": 137}[reason], Reason: reason, StartedAt: metav1.Now(), FinishedAt: metav1.Now(),
	}
	return pod
}

func crashed(name string, restarts int32, reason string) *corev1.Pod {
	pod := running(name, false)
	s := &pod.Status.ContainerStatuses[0]
	s.RestartCount, s.LastTerminationState = restarts, restarted(name, restarts, reason).Status.ContainerStatuses[0].LastTerminationState
	s.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	return pod
}

func deleted(pod *corev1.Pod, grace int64) *corev1.Pod {
	pod.DeletionGracePeriodSeconds = &grace
	pod.DeletionTimestamp = &metav1.Time{Time: wholeSeconds(time.Now()).Add(time.Duration(grace) * time.Second)}
	return pod
}

func replica(pod *corev1.Pod) *corev1.Pod {
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "db", UID: "db", Controller: new(true)}}
	return pod
}
