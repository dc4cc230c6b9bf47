// Package diagnose turns evidence into a report. It has no client and no clock:
// the same snapshot always gives the same report.
//
// A run finds the pods in scope (scope.go), picks out what is wrong with each
// (triage.go), holds every cause against it (examine.go), and groups the
// results by culprit (incident.go). What has no fault must then be seen to be
// healthy (all_clear.go). Each cause has a file named after its ID.
package diagnose

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// Outcome is the result of one run over a snapshot.
type Outcome struct {
	Report *report.Report
	// Missing is what the rules asked for and the snapshot lacks. The report is
	// final once it is empty.
	Missing []evidence.Query
	// Err says why there can be no report. It counts only when Missing is empty.
	Err error
}

// run is the state of one pass over a snapshot.
type run struct {
	*evidence.Reader
	scope evidence.Scope
	now   time.Time

	scanned int
	// unread is set when something that may hold a fault was not seen.
	unread bool
	// named holds the pods that the targets stand for. It is nil in a scan.
	named []*corev1.Pod
	// suspects and workloads hold what is in scope and may be broken.
	suspects  []*corev1.Pod
	workloads []*subject
	// atOnce holds the pods that get none of a scan's waiting times.
	atOnce map[report.Ref]bool
	// excused holds the containers whose last restart is seen to be no crash.
	excused map[containerKey]bool

	verdicts []*verdict
	// byObject holds the verdicts on each object examined, even when there are none.
	byObject map[report.Ref][]*verdict

	controllers map[controllerKey]*controller
	kubeletLogs map[string][]string
	allowances  map[string]map[string]bool
	// noted holds the gaps that are not a failed question.
	noted []report.Gap
	// record is set when every rule is to be run, and told of.
	record func(Trial)
}

func newRun(s *evidence.Snapshot) *run {
	return &run{
		Reader: evidence.NewReader(s), scope: s.Scope, now: s.Now,
		atOnce:      map[report.Ref]bool{},
		excused:     map[containerKey]bool{},
		byObject:    map[report.Ref][]*verdict{},
		controllers: map[controllerKey]*controller{},
		kubeletLogs: map[string][]string{},
		allowances:  map[string]map[string]bool{},
	}
}

// Run diagnoses the snapshot's scope.
func Run(s *evidence.Snapshot) Outcome {
	r := newRun(s)
	var err error
	r.guard("the diagnosis", func() { err = r.diagnose() })
	if r.scope.Files != nil {
		r.noteLimits()
	}
	result := &report.Report{
		SchemaVersion: report.SchemaVersion,
		ObservedAt:    r.now.UTC(),
		Scanned:       report.Scanned{Pods: r.scanned},
		Incidents:     r.incidents(),
		NotReady:      r.notReady(),
	}
	if err == nil && !result.HasProblems() {
		r.guard("the check for an all-clear", r.withholdAllClear)
	}
	result.Complete, result.Gaps = !r.unread, r.gaps()
	if r.scope.Files != nil {
		result.ObservedFrom = r.scope.Files.Clock
	}
	if t := r.scope.Targets; len(t) == 1 && t[0].Type == evidence.Pods.Type {
		result.Focus = &report.Ref{Kind: "Pod", Namespace: r.scope.Namespace, Name: t[0].Name}
	}
	return Outcome{Report: result, Missing: r.Missing(), Err: err}
}

func (r *run) diagnose() error {
	subjects, err := r.subjectsInScope()
	if err != nil {
		return err
	}
	r.examineAll(subjects)
	for _, c := range All {
		if c.Seek != nil {
			r.guard(c.rule(), func() { r.examineAll(c.Seek(r)) })
		}
	}
	r.examineAll(r.crashesOfLeavingPods())
	r.followUpstream()
	return nil
}

// baselineLogs is the number of pods whose logs a saved snapshot holds beyond those that the rules read.
const baselineLogs = 100

// Baseline lists what a saved snapshot still lacks for each affected pod: its
// owners, node, Events and both logs. Rules that are written later find those in
// an old snapshot.
func Baseline(s *evidence.Snapshot) []evidence.Query {
	r := newRun(s)
	var err error
	if !r.guard("the diagnosis", func() { err = r.diagnose() }) || err != nil {
		return nil
	}
	for _, v := range r.verdicts {
		if v.pod == nil {
			continue
		}
		r.owners(v.pod)
		r.podEvents(v.pod)
		if n := r.nodeOf(v.pod); n.pending || n.lost() || v.pod.Spec.NodeName == "" || !r.allow("baseline", string(v.pod.UID), baselineLogs) {
			continue
		}
		for _, c := range podstate.Containers(v.pod) {
			if c.Status.State.Running != nil || c.LastRun() != nil {
				r.Log(v.pod, c.Name, false)
			}
			if c.Status.LastTerminationState.Terminated != nil {
				r.Log(v.pod, c.Name, true)
			}
		}
	}
	return r.Missing()
}
