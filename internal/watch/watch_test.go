package watch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

const (
	noVariable = "KeyError: required environment variable DATABASE_URL is not set"
	portTaken  = "listen tcp :8080: bind: address already in use"
)

func TestRolloutCostsNothing(t *testing.T) {
	run(t, func(w *fakeCluster) {
		before := w.diagnoses
		w.putPod(running("old", true))
		w.putPod(starting("new"))
		w.pass(8 * time.Second)
		w.putPod(running("new", false))
		w.pass(8 * time.Second)
		w.putPod(running("new", true))
		w.putPod(deleted(running("old", true), 30))
		// It ignores SIGTERM, and is killed.
		w.pass(34 * time.Second)
		w.remove("old")
		w.pass(time.Hour)
		if w.want(); w.diagnoses != before || w.Report().Scanned.Pods != 1 || !w.Report().Complete {
			t.Errorf("%d diagnoses, and %+v", w.diagnoses-before, w.Report())
		}
	})
}

func TestStartingPodIsNoAllClear(t *testing.T) {
	run(t, func(w *fakeCluster) {
		w.putPod(starting("new"))
		if w.pass(8 * time.Second); w.Report().Status() != report.NotReady {
			t.Errorf("while it starts: %+v", w.Report())
		}
		w.putPod(running("new", true))
		if w.pass(8 * time.Second); w.Report().Status() != report.Healthy {
			t.Errorf("once it is Ready: %+v", w.Report())
		}
	})
}

func TestOutlivesAPanicInARule(t *testing.T) {
	all := causes.All()
	cause := all[slices.IndexFunc(all, func(c *rule.Cause) bool { return c.ID == "kill-failing" })]
	check := cause.Check
	t.Cleanup(func() { cause.Check = check })
	cause.Check = func(*rule.Pass) { panic("odd object") }
	run(t, func(w *fakeCluster) {
		w.putPod(deleted(running("api", true), 30))
		w.pass(time.Minute)
		w.want("opened undetermined")
		if gaps := w.Report().Gaps; !slices.ContainsFunc(gaps, func(gap report.Gap) bool { return strings.Contains(gap.What, "kill-failing") }) {
			t.Errorf("no gap names the rule: %v", gaps)
		}
	})
}

func TestWakesAtDeadlines(t *testing.T) {
	for cause, c := range map[string]struct {
		pod   func() *corev1.Pod
		after time.Duration
	}{
		"kill-failing": {func() *corev1.Pod { return deleted(running("api", true), 30) }, 40 * time.Second},
		"undetermined": {func() *corev1.Pod { return starting("api") }, 5 * time.Minute},
		"never-ready": {func() *corev1.Pod {
			pod := running("api", false)
			pod.Spec.Containers[0].ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"check"}}}}
			return pod
		}, time.Minute},
	} {
		run(t, func(w *fakeCluster) {
			w.putPod(c.pod())
			w.pass(c.after - time.Second)
			w.want()
			w.pass(3 * time.Second)
			w.want("opened " + cause)
		})
	}
}

func TestCrashLoopDoesNotFlap(t *testing.T) {
	run(t, func(w *fakeCluster) {
		w.log("api", noVariable)
		w.putPod(crashed("api", 1, "Error"))
		w.pass(time.Second)
		w.want("opened env-missing")
		for restarts := int32(2); restarts < 30; restarts++ {
			// The kubelet shows no log, and then no last run, for a while.
			w.log("api", "")
			forgotten := restarted("api", restarts, "Error")
			forgotten.Status.ContainerStatuses[0].LastTerminationState.Terminated = nil
			w.putPod(forgotten)
			w.pass(20 * time.Second)
			w.log("api", noVariable)
			w.putPod(restarted("api", restarts, "Error"))
			w.pass(90 * time.Second)
			w.putPod(crashed("api", restarts, "Error"))
			w.pass(40 * time.Second)
		}
		w.want()
		w.putPod(restarted("api", 30, "Error"))
		w.pass(10 * time.Minute)
		w.want()
		w.pass(time.Minute)
		w.want("cleared env-missing")
		diagnoses := w.diagnoses
		if w.pass(time.Hour); w.diagnoses != diagnoses || len(w.Report().Incidents) != 0 {
			t.Errorf("%d more looks, and %+v", w.diagnoses-diagnoses, w.Report())
		}
	})
}

func TestReplicasShareOneIncident(t *testing.T) {
	run(t, func(w *fakeCluster) {
		for i := range 8 {
			w.log(fmt.Sprint("db-", i), noVariable)
			w.putPod(replica(crashed(fmt.Sprint("db-", i), 2, "Error")))
			w.pass(3 * time.Second)
		}
		w.want("opened env-missing")
		if got := w.Report().Incidents; len(got) != 1 || len(got[0].Affected) != 8 {
			t.Fatalf("%+v", got)
		}
		// The exit code is the same, so only the log tells.
		for i := range 8 {
			w.log(fmt.Sprint("db-", i), portTaken)
		}
		w.putPod(replica(crashed("db-3", 3, "Error")))
		w.pass(time.Minute)
		w.want("changed port-in-use")
		for i := range 8 {
			w.want()
			if lead := w.Report().Incidents[0].Affected[0].Name; lead != fmt.Sprint("db-", i) {
				t.Errorf("with %d gone, it tells of %s", i, lead)
			}
			w.remove(fmt.Sprint("db-", i))
			w.pass(time.Second)
		}
		w.want("cleared port-in-use")
	})
}

func TestMoreSpecificCauseIsReportedAtOnce(t *testing.T) {
	run(t, func(w *fakeCluster) {
		w.putPod(crashed("api", 1, "Error"))
		w.pass(time.Second)
		w.putPod(crashed("api", 2, "OOMKilled"))
		w.pass(time.Second)
		w.want("opened undetermined", "changed oom-killed")
	})
}

func TestLostNodeTakesOver(t *testing.T) {
	run(t, func(w *fakeCluster) {
		w.putPod(crashed("api", 2, "OOMKilled"))
		w.putPod(deleted(running("slow", true), 3600))
		w.pass(time.Second)
		w.want("opened oom-killed")
		w.put(evidence.Nodes.Type, node(corev1.ConditionUnknown))
		w.pass(15 * time.Second)
		w.want("opened node-unreachable", "changed node-unreachable")
		if got := w.Report().Incidents; len(got) != 1 || len(got[0].Affected) != 2 {
			t.Errorf("%+v", got)
		}
	})
}

func TestSlowDiagnosisHoldsUpNoOther(t *testing.T) {
	run(t, func(w *fakeCluster) {
		w.log("slow", noVariable)
		w.with(func() { w.delay["slow"] = 20 * time.Second })
		w.putPod(crashed("slow", 2, "Error"))
		w.pass(time.Second)
		w.putPod(crashed("quick", 2, "OOMKilled"))
		w.pass(time.Second)
		w.want("opened oom-killed")
		// It goes while it is being looked at.
		w.remove("slow")
		w.pass(time.Hour)
		w.want()
	})
}

func TestOutageClearsNothing(t *testing.T) {
	run(t, func(w *fakeCluster) {
		w.putPod(crashed("api", 2, "OOMKilled"))
		w.putPod(deleted(running("leaving", true), 30))
		w.pass(time.Second)
		w.want("opened oom-killed")
		w.with(func() { w.down = true })
		w.handlers[evidence.Pods.Type](evidence.WatchEvent{EventType: evidence.Disconnected, Why: "connection lost"})
		w.pass(time.Hour)
		if r := w.Report(); r.Complete || len(r.Incidents) != 1 || len(r.Gaps) != 1 || time.Since(r.ObservedAt) < time.Hour {
			t.Errorf("%+v", r)
		}
		w.with(func() { w.down = false })
		w.handlers[evidence.Pods.Type](evidence.WatchEvent{EventType: evidence.Connected, ServerTime: time.Now()})
		// Its kubelet could not finish while the server was away.
		w.pass(10 * time.Second)
		w.remove("leaving")
		w.pass(time.Minute)
		if w.want(); !w.Report().Complete {
			t.Errorf("%+v", w.Report())
		}
	})
}

func TestFailedDiagnosisIsAGapAndIsRetried(t *testing.T) {
	run(t, func(w *fakeCluster) {
		w.with(func() { w.down = true })
		w.putPod(crashed("api", 2, "OOMKilled"))
		w.pass(time.Minute)
		if r := w.Report(); r.Complete || len(r.Gaps) != 1 {
			t.Errorf("%+v", r)
		}
		w.with(func() { w.down = false })
		w.pass(retryAfter + time.Second)
		w.want("opened oom-killed")
	})
}

func TestRefusedWorkloadOutlastsUnreadableEvents(t *testing.T) {
	run(t, func(w *fakeCluster) {
		set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}, Spec: appsv1.StatefulSetSpec{Replicas: new(int32(1))}}
		w.put(evidence.StatefulSets.Type, set)
		w.pass(time.Second)
		w.put(evidence.Events.Type, &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db.1"}, LastTimestamp: metav1.Now(),
			InvolvedObject: corev1.ObjectReference{APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: "shop", Name: "db"},
			Type:           corev1.EventTypeWarning, Reason: "FailedCreate", Message: "exceeded quota: pods, requested: pods=1",
		})
		w.pass(time.Second)
		w.want("opened pods-not-created")
		w.with(func() { w.failing = evidence.TimedOut })
		w.pass(time.Hour)
		w.want()
		set.Status.Replicas = 1
		w.put(evidence.StatefulSets.Type, set)
		w.pass(changeAfter + 2*time.Second)
		w.want("cleared pods-not-created")
	})
}

func drain(w *fakeCluster) *policyv1.PodDisruptionBudget {
	cordoned := node(corev1.ConditionTrue)
	cordoned.Spec.Unschedulable = true
	w.put(evidence.Nodes.Type, cordoned)
	w.pass(time.Second)
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "quorum"}}
	budget.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "shop"}}
	w.put(evidence.PDBs.Type, budget)
	return budget
}

func TestDrainOfAPodThatOnceLooped(t *testing.T) {
	run(t, func(w *fakeCluster) {
		w.putPod(restarted("api", 2, "OOMKilled"))
		drain(w)
		w.pass(9 * time.Minute)
		w.want("opened oom-killed")
		w.pass(time.Hour)
		w.want("cleared oom-killed", "opened eviction-blocked")
		w.put(evidence.Nodes.Type, node(corev1.ConditionTrue))
		w.pass(changeAfter + 2*time.Second)
		w.want("cleared eviction-blocked")
	})
}

func TestNodeThatReturnsIsNotBlamedForLong(t *testing.T) {
	run(t, func(w *fakeCluster) {
		w.put(evidence.Nodes.Type, node(corev1.ConditionUnknown))
		w.putPod(crashed("api", 2, "Error"))
		w.pass(time.Minute)
		w.put(evidence.Nodes.Type, node(corev1.ConditionTrue))
		w.pass(changeAfter + 2*time.Second)
		w.want("opened node-unreachable", "changed undetermined")
	})
}

func TestBrokenPodThatSticksIsNeverCleared(t *testing.T) {
	run(t, func(w *fakeCluster) {
		w.putPod(crashed("api", 2, "OOMKilled"))
		w.pass(time.Hour)
		w.putPod(deleted(running("api", false), 30))
		w.pass(42 * time.Second)
		w.want("opened oom-killed", "changed kill-failing")
	})
}

func TestAnyLostInformerMakesTheReportIncomplete(t *testing.T) {
	run(t, func(w *fakeCluster) {
		w.handlers[evidence.Jobs.Type](evidence.WatchEvent{EventType: evidence.Disconnected, Why: evidence.Forbidden})
		if w.pass(outageGrace + time.Second); w.Report().Complete {
			t.Errorf("%+v", w.Report())
		}
		w.handlers[evidence.Jobs.Type](evidence.WatchEvent{EventType: evidence.Connected, ServerTime: time.Now()})
		if w.pass(time.Second); !w.Report().Complete {
			t.Errorf("%+v", w.Report())
		}
	})
}

func TestDrainFollowsItsBudget(t *testing.T) {
	run(t, func(w *fakeCluster) {
		w.putPod(running("api", true))
		budget := drain(w)
		w.pass(time.Second)
		w.want("opened eviction-blocked")
		// A diagnosis at something else says nothing of it.
		w.putPod(crashed("other", 2, "OOMKilled"))
		w.pass(time.Hour)
		w.want("opened oom-killed")
		budget.Status.DisruptionsAllowed = 1
		w.put(evidence.PDBs.Type, budget)
		w.pass(changeAfter + 2*time.Second)
		w.want("cleared eviction-blocked")
	})
}
