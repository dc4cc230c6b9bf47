package gate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/saved"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/recording"
)

// scenario is a release of one pod of a recording of the lab.
type scenario struct {
	recording, pod string
	// finalizer removes the pod's first finalizer.
	finalizer bool
	confirmed []Confirmation
	// change turns the recorded pod into what a further step would have made of it.
	change func(*corev1.Pod, time.Time)
	// want is "permit", "refusal", or the check that blocks, with its result where that
	// does not depend on how far back the recorded kubelet log reaches.
	want string
}

// forcedWithFinalizer is a force delete of a pod that a finalizer then keeps.
func forcedWithFinalizer(pod *corev1.Pod, now time.Time) {
	pod.DeletionGracePeriodSeconds, pod.DeletionTimestamp = new(int64(0)), new(metav1.NewTime(now.Add(-5*time.Second)))
	pod.Finalizers = []string{"example.com/hold"}
}

func collected(pod *corev1.Pod, now time.Time) {
	forcedWithFinalizer(pod, now)
	pod.Status.Phase = corev1.PodFailed
}

var (
	isFenced = []Confirmation{NodeFenced}
	done     = []Confirmation{CleanupDone}
)

var scenarios = []scenario{
	{recording: "term", pod: "t01", want: "overdue failed"},
	{recording: "term", pod: "t06", want: "node-clear"},
	{recording: "term.node", pod: "t06", want: "node-clear failed"},
	{recording: "term.node", pod: "t07", want: "node-clear failed"},
	{recording: "term", pod: "t08", confirmed: isFenced, want: "node-clear failed"},
	{recording: "term.node", pod: "t09", want: "no-stale-writer failed"},
	{recording: "cni", pod: "unplugged", confirmed: isFenced, want: "node-clear failed"},
	{recording: "term", pod: "t11-0", want: "no-twin unknown"},
	{recording: "term", pod: "t11-0", confirmed: isFenced, want: "permit"},
	{recording: "term", pod: "t03", want: "refusal"},
	{recording: "term", pod: "t03", finalizer: true, want: "cleanup unknown"},
	{recording: "term.node", pod: "t03", finalizer: true, confirmed: done, want: "permit"},
	{recording: "term.node", pod: "t10-", finalizer: true, confirmed: done, want: "permit"},
	{recording: "term", pod: "t06", finalizer: true, confirmed: done, change: forcedWithFinalizer, want: "node-clear"},
	{recording: "term", pod: "t08", finalizer: true, confirmed: Confirmations, change: forcedWithFinalizer, want: "node-clear failed"},
	{recording: "term", pod: "t08", finalizer: true, confirmed: done, change: collected, want: "node-clear failed"},
	{recording: "term", pod: "t11-0", finalizer: true, confirmed: done, change: collected, want: "node-clear unknown"},
	{recording: "term", pod: "t11-0", finalizer: true, confirmed: Confirmations, change: collected, want: "permit"},
	{recording: "term", pod: "t11-0", finalizer: true, confirmed: Confirmations, want: "refusal",
		change: func(pod *corev1.Pod, _ time.Time) { pod.Finalizers = []string{"example.com/hold"} }},
	{recording: "term", pod: "t11-0", confirmed: isFenced, want: "refusal",
		change: func(pod *corev1.Pod, _ time.Time) { pod.DeletionTimestamp = nil }},
	{recording: "term", pod: "t11-0", confirmed: isFenced, want: "refusal",
		change: func(pod *corev1.Pod, _ time.Time) {
			pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"}
		}},
}

func (sc scenario) String() string {
	return fmt.Sprintf("%s %s finalizer=%t %v, want %s", sc.recording, sc.pod, sc.finalizer, sc.confirmed, sc.want)
}

// loaded keeps the recordings, which are slow to read.
var loaded = map[string]*evidence.Snapshot{}

func load(t *testing.T, name string) *evidence.Snapshot {
	t.Helper()
	if loaded[name] == nil {
		var err error
		if loaded[name], err = recording.Load("../../test/e2e/recordings/" + name + recording.Ext); err != nil {
			t.Fatal(err)
		}
	}
	return loaded[name]
}

func (sc scenario) decider(t *testing.T) decider {
	t.Helper()
	recorded := load(t, sc.recording)
	suspects, _ := evidence.NewReader(recorded).Scan(recorded.Scope.Namespace, evidence.Selector{})
	pods := evidence.Seen(suspects)
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return strings.HasPrefix(pod.Name, sc.pod) })
	if i < 0 {
		t.Fatalf("%s has no pod %s", sc.recording, sc.pod)
	}
	pod := pods[i].DeepCopy()
	if sc.change != nil {
		sc.change(pod, recorded.Now)
	}
	req := Request{Namespace: pod.Namespace, Name: pod.Name, Confirmed: sc.confirmed}
	if sc.finalizer {
		req.Finalizer = pod.Finalizers[0]
	}
	source := saved.New(recorded)
	return deciding(t, recorded.Scope, recorded.Now, req, func(q evidence.Query) evidence.Answer {
		switch {
		case q.Verb == evidence.Get && q.Type == evidence.Pods.Type && q.Name == pod.Name:
			return evidence.Answer{State: evidence.Present, Objects: []evidence.Object{pod}}
		// A diagnosis asks for no version, asks no lost node, and reads no log that a capture has.
		case q.Verb == evidence.ServerVersion:
			return evidence.Answer{State: evidence.Present, Version: "v1.34.3"}
		case q.Verb == evidence.RunningPods && q.Node == "node2":
			return failing(evidence.Silent)
		case q.Verb == evidence.KubeletLog && recorded.Scope.DeepNode:
			return failing(evidence.NotServed)
		}
		answers, _ := source.Fetch(t.Context(), []evidence.Query{q})
		if q.Verb == evidence.EventsOf && answers[q].State == evidence.Unknown {
			return evidence.Answer{State: evidence.Present}
		}
		return answers[q]
	})
}

func TestDecisions(t *testing.T) {
	for _, sc := range scenarios {
		d, _ := sc.decider(t)(nothing)
		var got []string
		if d.Permit != nil {
			got = append(got, "permit")
		}
		if d.Refusal != "" {
			got = append(got, "refusal")
		}
		for _, c := range d.Checks {
			if c.Result != report.CheckPassed {
				got = append(got, c.Name, c.Name+" "+string(c.Result))
			}
			if len(c.Evidence) == 0 || (c.Result == report.CheckPassed) != (c.Needs == "") {
				t.Errorf("%s: %s lacks its evidence, or what would make it pass: %+v", sc, c.Name, c)
			}
		}
		if !slices.Contains(got, sc.want) || sc.want != "permit" && d.Permit != nil {
			t.Errorf("%s: got %q\n%+v", sc, got, d.Checks)
		}
	}
}

func TestDueIn(t *testing.T) {
	deleted := func(ago time.Duration, grace int64) func(*corev1.Pod, time.Time) {
		return func(pod *corev1.Pod, now time.Time) {
			collected(pod, now)
			pod.DeletionGracePeriodSeconds, pod.DeletionTimestamp = &grace, new(metav1.NewTime(now.Add(-ago)))
		}
	}
	for name, c := range map[string]struct {
		scenario
		wait   time.Duration
		permit bool
	}{
		"just forced":          {scenario{finalizer: true, confirmed: Confirmations, change: deleted(time.Second, 0)}, 2 * time.Second, false},
		"a clock that is off":  {scenario{finalizer: true, confirmed: Confirmations, change: deleted(-time.Hour, 0)}, 3 * time.Second, false},
		"forced a while ago":   {scenario{finalizer: true, confirmed: Confirmations, change: deleted(time.Minute, 0)}, 0, true},
		"another check blocks": {scenario{finalizer: true, confirmed: isFenced, change: deleted(time.Second, 0)}, 0, false},
		"refused":              {scenario{confirmed: isFenced, change: deleted(time.Second, 0)}, 0, false},
		"in its grace period":  {scenario{confirmed: isFenced, change: deleted(time.Second, 30)}, 0, false},
	} {
		c.recording, c.pod = "term", "t11-0"
		if d, _ := c.decider(t)(nothing); d.DueIn != c.wait || (d.Permit != nil) != c.permit {
			t.Errorf("%s: due in %s with the permit %v; want %s and %t", name, d.DueIn, d.Permit, c.wait, c.permit)
		}
	}
}
