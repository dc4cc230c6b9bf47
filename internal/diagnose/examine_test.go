package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

// These tests are of the engine's own logic. What Kubernetes does is tested on recordings.

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func TestRank(t *testing.T) {
	killFailing, finalizerOrphaned := &rule.Cause{ID: "kill-failing"}, &rule.Cause{ID: "finalizer-orphaned"}
	webhookUnreachable := &rule.Cause{ID: "webhook-unreachable", Explains: []report.Cause{"kill-failing"}}
	found := func(c *rule.Cause, confidence report.Confidence, later bool) *rule.Finding {
		return &rule.Finding{Cause: c, Confidence: confidence, Later: later, Severity: report.Error}
	}
	for name, tc := range map[string]struct {
		findings []*rule.Finding
		now      *rule.Cause
		next     []report.Cause
	}{
		"a cause hides its symptom": {
			[]*rule.Finding{found(webhookUnreachable, report.Likely, false), found(killFailing, report.Likely, false)}, webhookUnreachable, nil,
		},
		"a guess hides nothing firm": {
			[]*rule.Finding{found(webhookUnreachable, report.Possible, false), found(killFailing, report.Likely, false)}, killFailing, nil,
		},
		"a later stage waits its turn": {
			[]*rule.Finding{found(finalizerOrphaned, report.Likely, true), found(killFailing, report.Likely, false)}, killFailing, []report.Cause{"finalizer-orphaned"},
		},
	} {
		now, next := rank(tc.findings)
		if now.Cause != tc.now || !slices.Equal(next, tc.next) {
			t.Errorf("%s: got %s then %v, want %s then %v", name, now.Cause.ID, next, tc.now.ID, tc.next)
		}
	}
}

func loopingReplica(i int) *corev1.Pod {
	name := fmt.Sprintf("api-%03d", i)
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name), OwnerReferences: []metav1.OwnerReference{
			{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "api", UID: "set", Controller: new(true)},
		}},
		Spec: corev1.PodSpec{NodeName: "n1", Containers: []corev1.Container{{Name: "app"}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{
			Name: "app", RestartCount: 5,
			State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: metav1.NewTime(noon), FinishedAt: metav1.NewTime(noon)}},
		}}},
	}
}

// settle answers the scan and the logs, refuses the rest, and counts the questions.
func settle(replicas int, logOf func(pod string) string) (*report.Report, int) {
	return settleWith(replicas, func(*corev1.Pod) {}, logOf)
}

func settleWith(replicas int, change func(*corev1.Pod), logOf func(pod string) string) (*report.Report, int) {
	s := evidence.NewSnapshot(evidence.Scope{Namespace: "shop"})
	s.Now = noon
	for {
		outcome := Run(s, causes.All())
		if len(outcome.Missing) == 0 {
			return outcome.Report, len(s.Queries())
		}
		answers := map[evidence.Query]evidence.Answer{}
		for _, q := range outcome.Missing {
			a := evidence.Answer{Why: evidence.Forbidden}
			switch q.Verb {
			case evidence.Scan:
				a = evidence.Answer{State: evidence.Present, Scanned: replicas}
				for i := range replicas {
					pod := loopingReplica(i)
					change(pod)
					a.Objects = append(a.Objects, pod)
				}
			case evidence.ReadLog:
				a = evidence.Answer{State: evidence.Present, Log: &evidence.Log{Lines: []evidence.LogLine{{At: noon, Text: logOf(q.Name)}}}}
			}
			answers[q] = a
		}
		s.Add(answers)
	}
}

func TestReplicasShareSamples(t *testing.T) {
	unset := func(string) string { return "sh: DB_URL: parameter not set" }
	_, five := settle(5, unset)
	r, many := settle(500, unset)
	if many > five {
		t.Errorf("500 replicas cost %d questions, and 5 cost %d", many, five)
	}
	if len(r.Incidents) != 1 || len(r.Incidents[0].Affected) != 500 {
		t.Fatalf("want one incident of 500 pods, got %d incidents", len(r.Incidents))
	}
	affected := r.Incidents[0].Affected
	if first, last := affected[0], affected[499]; first.Confidence != report.Confirmed || last.Confidence != report.Likely || last.Cause != "env-missing" {
		t.Errorf("a sample is %s and an unread replica %s %s; want confirmed, and likely env-missing", first.Confidence, last.Confidence, last.Cause)
	}
}

func TestSamplesThatDisagreeAreNotExtrapolated(t *testing.T) {
	r, _ := settle(50, func(pod string) string {
		if pod == "api-001" {
			return "panic: boom"
		}
		return "sh: DB_URL: parameter not set"
	})
	if len(r.Incidents) != 2 {
		t.Fatalf("want two incidents, got %d", len(r.Incidents))
	}
	if last := r.Incidents[0].Affected[48]; last.Confidence != report.Possible {
		t.Errorf("unread replica %s is %s, want possible", last.Name, last.Confidence)
	}
}

func TestUnexaminedReplicasGetNoWordsOfASample(t *testing.T) {
	r, _ := settleWith(7, func(pod *corev1.Pod) {
		pod.Spec.NodeName = "node-of-" + pod.Name
		pod.Status.ContainerStatuses[0].LastTerminationState.Terminated.Reason = "OOMKilled"
	}, func(string) string { return "" })
	if len(r.Incidents) != 1 || len(r.Incidents[0].Affected) != 7 {
		t.Fatalf("want one incident of 7 pods, got %+v", r.Incidents)
	}
	for _, a := range r.Incidents[0].Affected {
		if a.Cause != "oom-killed" || strings.Contains(strings.ReplaceAll(a.Summary, a.Node, ""), "node-of-") {
			t.Errorf("%s on %s is %s: %s", a.Name, a.Node, a.Cause, a.Summary)
		}
	}
}

func TestReplicaIsNotPutUnderAnotherOnesVolume(t *testing.T) {
	r, _ := settleWith(8, func(pod *corev1.Pod) {
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data-" + pod.Name}
		pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}}
		pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	}, func(string) string { return "fatal: write /data/wal: no space left on device" })
	for _, in := range r.Incidents {
		for _, a := range in.Affected {
			if in.Cause != "disk-full" || in.Culprit.Kind == "PersistentVolumeClaim" && in.Culprit.Name != "data-"+a.Name {
				t.Errorf("%s is %s, under %v", a.Name, in.Cause, in.Culprit)
			}
		}
	}
	if len(r.Incidents) != samples+1 {
		t.Errorf("want an incident for each sample and one for the rest, got %d", len(r.Incidents))
	}
}

func TestPanicInARuleIsAGap(t *testing.T) {
	all := causes.All()
	oomKilled := all[slices.IndexFunc(all, func(c *rule.Cause) bool { return c.ID == "oom-killed" })]
	check := oomKilled.Check
	t.Cleanup(func() { oomKilled.Check = check })
	oomKilled.Check = func(p *rule.Pass) {
		p.Report(rule.Finding{Confidence: report.Confirmed, Summary: "half done"})
		panic("odd object")
	}
	r, _ := settle(1, func(string) string { return "sh: DB_URL: parameter not set" })
	named := func(gap report.Gap) bool {
		return strings.Contains(gap.What, "oom-killed") && strings.Contains(gap.Why, "odd object")
	}
	if r.Complete || !slices.ContainsFunc(r.Gaps, named) {
		t.Errorf("complete is %t, with the gaps %v", r.Complete, r.Gaps)
	}
	// The rule that did not run might have won.
	if len(r.Incidents) != 1 || r.Incidents[0].Cause != "env-missing" || r.Incidents[0].Confidence != report.Likely {
		t.Errorf("want a likely env-missing, got %+v", r.Incidents)
	}
}

func TestReplicasThatFailToPullForAnotherReasonAreExamined(t *testing.T) {
	r, _ := settleWith(7, func(pod *corev1.Pod) {
		message := `failed to resolve reference "app:1": app:1: not found`
		if pod.Name > "api-003" {
			message = "write /var/lib/containerd/ingest: no space left on device"
		}
		pod.Spec.Containers[0].Image = "app:1"
		pod.Status.ContainerStatuses[0] = corev1.ContainerStatus{Name: "app", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: message}}}
	}, nil)
	last := r.Incidents[len(r.Incidents)-1].Affected
	if a := last[len(last)-1]; a.Name != "api-006" || a.Unexamined || !strings.Contains(a.Summary, "disk") {
		t.Errorf("want api-006 with its own full disk, got %+v", a)
	}
}
