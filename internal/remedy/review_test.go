package remedy

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/gate"
	"github.com/podcause/podcause/report"
)

func withDiagnosis(action report.Action, finalizers []string, a report.Affected, fix ...report.Step) (*report.Release, string) {
	r := &Review{Result: &report.Release{Action: action}, decision: gate.Decision{Pod: &corev1.Pod{}}}
	r.decision.Pod.Finalizers = finalizers
	return r.Result, r.addDiagnosis(&report.Report{Incidents: []report.Incident{{Affected: []report.Affected{a}, Fix: fix}}})
}

func TestOnlyFirmAdmissionTroubleRefuses(t *testing.T) {
	useless, held := &report.Force{Verdict: report.Useless}, []string{"a.io/x"}
	for name, c := range map[string]struct {
		action     report.Action
		finalizers []string
		affected   report.Affected
		refused    bool
	}{
		"a blocked delete":        {report.ForceDelete, nil, report.Affected{Force: useless}, true},
		"a finalizer will remain": {report.ForceDelete, held, report.Affected{Force: useless}, false},
		"a likely denial":         {report.RemoveFinalizer, held, report.Affected{Stage: report.Finalizers, Cause: "admission-denied", Confidence: report.Likely}, true},
		"a possible denial":       {report.RemoveFinalizer, held, report.Affected{Stage: report.Finalizers, Cause: "admission-denied", Confidence: report.Possible}, false},
		"a dead webhook is next":  {report.RemoveFinalizer, held, report.Affected{Stage: report.Finalizers, Cause: "finalizer-orphaned", Next: []report.Cause{"webhook-unreachable"}}, true},
	} {
		if _, refusal := withDiagnosis(c.action, c.finalizers, c.affected); strings.Contains(refusal, "admission") != c.refused {
			t.Errorf("%s: the refusal is %q", name, refusal)
		}
	}
}

func TestForcingIsNotOfferedAsGentler(t *testing.T) {
	for command, offered := range map[string]bool{
		"kubectl -n shop scale deployment/operator --replicas=1":   true,
		"kubectl podcause release --finalizer=a.io/x -n shop db-0": false,
	} {
		if r, _ := withDiagnosis(report.RemoveFinalizer, nil, report.Affected{}, report.Step{Command: command}); (r.Diagnosis.Fix != nil) != offered {
			t.Errorf("%s: the fix to try first is %v", command, r.Diagnosis.Fix)
		}
	}
}
