package gate

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/saved"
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
	fenced = []Confirmation{NodeFenced}
	done   = []Confirmation{CleanupDone}
)

var scenarios = []scenario{
	{recording: "term", pod: "t01", want: "overdue failed"},
	{recording: "term", pod: "t06", want: "node-clear"},
	{recording: "term.node", pod: "t06", want: "node-clear failed"},
	{recording: "term.node", pod: "t07", want: "node-clear failed"},
	{recording: "term", pod: "t08", confirmed: fenced, want: "node-clear failed"},
	{recording: "term.node", pod: "t09", want: "no-stale-writer failed"},
	{recording: "cni", pod: "unplugged", confirmed: fenced, want: "node-clear failed"},
	{recording: "term", pod: "t11-0", want: "no-twin unknown"},
	{recording: "term", pod: "t11-0", confirmed: fenced, want: "permit"},
	{recording: "term", pod: "t03", want: "refusal"},
	{recording: "term", pod: "t03", finalizer: true, want: "cleanup unknown"},
	{recording: "term", pod: "t03", finalizer: true, confirmed: done, want: "permit"},
	{recording: "term.node", pod: "t10-", finalizer: true, confirmed: done, want: "permit"},
	{recording: "term", pod: "t06", finalizer: true, confirmed: done, change: forcedWithFinalizer, want: "node-clear"},
	{recording: "term", pod: "t08", finalizer: true, confirmed: Confirmations, change: forcedWithFinalizer, want: "node-clear failed"},
	{recording: "term", pod: "t08", finalizer: true, confirmed: done, change: collected, want: "node-clear failed"},
	{recording: "term", pod: "t11-0", finalizer: true, confirmed: done, change: collected, want: "node-clear unknown"},
	{recording: "term", pod: "t11-0", finalizer: true, confirmed: Confirmations, change: collected, want: "permit"},
	{recording: "term", pod: "t11-0", finalizer: true, confirmed: Confirmations, want: "refusal",
		change: func(pod *corev1.Pod, _ time.Time) { pod.Finalizers = []string{"example.com/hold"} }},
	{recording: "term", pod: "t11-0", confirmed: fenced, want: "refusal",
		change: func(pod *corev1.Pod, _ time.Time) { pod.DeletionTimestamp = nil }},
	{recording: "term", pod: "t11-0", confirmed: fenced, want: "refusal",
		change: func(pod *corev1.Pod, _ time.Time) {
			pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"}
		}},
}

func (sc scenario) String() string {
	return fmt.Sprintf("%s %s finalizer=%t %v, want %s", sc.recording, sc.pod, sc.finalizer, sc.confirmed, sc.want)
}

// decider returns a function that decides the scenario with some evidence hidden.
// It also returns the questions that were asked.
func (sc scenario) decider(t *testing.T) func(hidden func(evidence.Query) bool) (Decision, []evidence.Query) {
	t.Helper()
	file, err := os.Open("../../test/e2e/recordings/" + sc.recording + ".json.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	recorded, err := evidence.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	pods := evidence.NewReader(recorded).Scan(recorded.Scope.Namespace, evidence.Selector{}).Value.Suspects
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
	return func(hidden func(evidence.Query) bool) (Decision, []evidence.Query) {
		s := evidence.NewSnapshot(recorded.Scope)
		s.Now = recorded.Now
		for {
			d := Decide(s, req)
			if len(d.Missing) == 0 {
				return d, s.Queries()
			}
			if d.Permit != nil {
				t.Fatalf("%s: a permit was given with evidence still to be read", sc)
			}
			answers, _ := source.Fetch(t.Context(), d.Missing)
			for q := range answers {
				if hidden(q) {
					answers[q] = evidence.Answer{Why: evidence.Forbidden}
				} else if q.Verb == evidence.Get && q.Type == evidence.Pods.Type && q.Name == pod.Name {
					answers[q] = evidence.Answer{State: evidence.Present, Objects: []evidence.Object{pod}}
				}
			}
			s.Add(answers)
		}
	}
}

func nothing(evidence.Query) bool { return false }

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
			if c.Result != Passed {
				got = append(got, c.Name, c.Name+" "+string(c.Result))
			}
			if len(c.Evidence) == 0 || (c.Result == Passed) != (c.Needs == "") {
				t.Errorf("%s: %s lacks its evidence, or what would make it pass: %+v", sc, c.Name, c)
			}
		}
		if !slices.Contains(got, sc.want) || sc.want != "permit" && d.Permit != nil {
			t.Errorf("%s: got %q\n%+v", sc, got, d.Checks)
		}
	}
}

func TestHidingEvidenceNeverHelps(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 2))
	permitsLost := 0
	for _, sc := range scenarios {
		decide := sc.decider(t)
		_, asked := decide(nothing)
		// From several starting points, hide each further piece in turn.
		for start := range 4 {
			already := slices.DeleteFunc(slices.Clone(asked), func(evidence.Query) bool { return start == 0 || random.IntN(4) > 0 })
			before, asked := decide(func(q evidence.Query) bool { return slices.Contains(already, q) })
			for _, piece := range asked {
				after, _ := decide(func(q evidence.Query) bool { return q == piece || slices.Contains(already, q) })
				if after.Permit != nil && before.Permit == nil {
					t.Errorf("%s: hiding %+v gave a permit", sc, piece)
				}
				for i, c := range after.Checks {
					if c.Result == Passed && before.Checks[i].Result != Passed {
						t.Errorf("%s: hiding %+v passed %s", sc, piece, c.Name)
					}
				}
				if before.Permit != nil && after.Permit == nil && after.Pod != nil {
					permitsLost++
				}
			}
		}
	}
	if permitsLost == 0 {
		t.Error("no permit ever depended on the evidence that was hidden")
	}
}

func TestEvidenceBeatsAConfirmation(t *testing.T) {
	now := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "db-0", UID: "u", DeletionTimestamp: new(metav1.NewTime(now.Add(-time.Hour))), DeletionGracePeriodSeconds: new(int64(30))},
		Spec:       corev1.PodSpec{NodeName: "n1"},
	}
	lease := &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(now.Add(-time.Hour)))}}
	has := func(o evidence.Object) evidence.Answer {
		return evidence.Answer{State: evidence.Present, Objects: []evidence.Object{o}}
	}
	for name, tc := range map[string]struct {
		ready   corev1.ConditionStatus
		kubelet evidence.Answer
		want    Result
	}{
		"a dead node":              {corev1.ConditionUnknown, evidence.Answer{Why: evidence.TimedOut}, Passed},
		"a node with a slow clock": {corev1.ConditionTrue, evidence.Answer{Why: evidence.TimedOut}, Unknown},
		"a one-way partition":      {corev1.ConditionUnknown, has(pod), Failed},
		"a kubelet unasked":        {corev1.ConditionUnknown, evidence.Answer{Why: evidence.Forbidden}, Unknown},
	} {
		s := evidence.NewSnapshot(evidence.Scope{})
		s.Now = now
		s.Add(map[evidence.Query]evidence.Answer{
			{Verb: evidence.Get, Type: evidence.Pods.Type, Name: "db-0"}: has(pod),
			{Verb: evidence.Get, Type: evidence.Nodes.Type, Name: "n1"}: has(&corev1.Node{
				Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: tc.ready}}},
			}),
			{Verb: evidence.Get, Type: evidence.Leases.Type, Namespace: corev1.NamespaceNodeLease, Name: "n1"}: has(lease),
			{Verb: evidence.RunningPods, Type: evidence.Pods.Type, Node: "n1"}:                                 tc.kubelet,
		})
		d := Decide(s, Request{Name: "db-0", Confirmed: fenced})
		if got := d.Checks[1].Result; got != tc.want || (d.Permit != nil) != (tc.want == Passed) {
			t.Errorf("%s: node-clear is %s, want %s; permit %v", name, got, tc.want, d.Permit)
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
		"another check blocks": {scenario{finalizer: true, confirmed: fenced, change: deleted(time.Second, 0)}, 0, false},
		"refused":              {scenario{confirmed: fenced, change: deleted(time.Second, 0)}, 0, false},
		"in its grace period":  {scenario{confirmed: fenced, change: deleted(time.Second, 30)}, 0, false},
	} {
		c.recording, c.pod = "term", "t11-0"
		if d, _ := c.decider(t)(nothing); d.DueIn != c.wait || (d.Permit != nil) != c.permit {
			t.Errorf("%s: due in %s with the permit %v; want %s and %t", name, d.DueIn, d.Permit, c.wait, c.permit)
		}
	}
}
