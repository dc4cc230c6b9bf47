package remedy

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// backupContents is what a backup holds, and what could not be had.
type backupContents struct{ saved, lost []string }

func (s *backupContents) note(what string, state evidence.State, why string) {
	switch state {
	case evidence.Present:
		s.saved = append(s.saved, what)
	case evidence.Absent:
		s.lost = append(s.lost, what+" (no longer kept)")
	default:
		s.lost = append(s.lost, fmt.Sprintf("%s (%s)", what, why))
	}
}

// listBackupContents reads the pod's Events and logs, which also asks for those that are missing.
func listBackupContents(r *evidence.Reader, pod *corev1.Pod, earlier []savedLog) backupContents {
	s := backupContents{saved: []string{"the full pod object"}}
	events := r.Events(evidence.Pods.Type, pod.Namespace, pod.Name, pod.UID)
	s.note("its Events", events.State, events.Why)
	if pod.Spec.NodeName == "" {
		return s
	}
	if nodeIsLost(r, pod.Spec.NodeName) {
		s.note("its logs", evidence.Unknown, "the node is unreachable")
		return s
	}
	noteLog := func(what, container string, previous bool) {
		log := r.Log(pod, container, previous)
		if slices.ContainsFunc(earlier, func(l savedLog) bool {
			return l.Query.UID == pod.UID && l.Query.Container == container && l.Query.Previous == previous
		}) {
			log.State = evidence.Present
		}
		s.note(what+container, log.State, log.Why)
	}
	for _, c := range podstate.Containers(pod) {
		if c.Status.State.Running != nil || c.LastRun() != nil {
			noteLog("the log of ", c.Name, false)
		}
		if c.Status.LastTerminationState.Terminated != nil {
			noteLog("the previous log of ", c.Name, true)
		}
	}
	return s
}

func nodeIsLost(r *evidence.Reader, name string) bool {
	node := evidence.Nodes.Get(r, "", name)
	return node.Absent() || podstate.NodeReady(node.Or(nil)).Status == corev1.ConditionUnknown
}

// backupCheck passes whatever was lost: only a failure to store the rest stops a release.
func (r *Review) backupCheck() report.Check {
	pod := r.decision.Pod
	s := listBackupContents(evidence.NewReader(r.snapshot), pod, r.earlierLogs)
	// The only other logs that the rules read for a deleted pod are its controllers'.
	others := 0
	for _, q := range r.snapshot.Queries() {
		if q.Verb == evidence.ReadLog && q.UID != pod.UID {
			a, _ := r.snapshot.Lookup(q)
			s.note(fmt.Sprintf("the log of %s/%s", q.Namespace, q.Name), a.State, a.Why)
			others++
		}
	}
	if others == 0 && r.Result.Action == report.RemoveFinalizer {
		s.note("the log of the finalizer's controller", evidence.Unknown, "no running pod of that controller was found")
	}
	check := report.Check{Name: "backup", Result: report.CheckPassed, Evidence: []string{"saved before any change: " + strings.Join(s.saved, ", ")}}
	if len(s.lost) > 0 {
		check.Evidence = append(check.Evidence, "could not be saved: "+strings.Join(s.lost, ", "))
	}
	return check
}

// savedLog is a masked log from a snapshot.
type savedLog struct {
	Query evidence.Query `json:"query"`
	Log   *evidence.Log  `json:"log"`
}

// logsLostSince finds the logs that the kubelet removed while a prompt was open.
func logsLostSince(before, now *evidence.Snapshot) (lost []savedLog) {
	for _, q := range before.Queries() {
		then, _ := before.Lookup(q)
		if current, _ := now.Lookup(q); q.Verb == evidence.ReadLog && then.State == evidence.Present && current.State != evidence.Present {
			lost = append(lost, savedLog{q, then.Log})
		}
	}
	return lost
}
