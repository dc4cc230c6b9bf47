// Package gate decides whether a pod may be forced out. It is pure, and it is
// the only maker of a Permit.
//
// What is left of a pod on its node is three invariants: no process, no sandbox and no
// mount. Each has a list of proofs, of which one is needed, and fails on any objection.
// Hiding evidence never makes it more permissive: whatever could fail a check
// has to be read for that check to pass. The one exception is a kubelet that cannot be
// asked, for which a whole capture stands in, or its own report of the end of a pod with no volume.
package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/nearest"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// Confirmation is a person's statement of something that cannot be observed. It can
// turn an unknown check into a passed one, and never a failed one.
type Confirmation string

const (
	// NodeFenced says that the machine is off, or cut from its storage.
	NodeFenced Confirmation = "node-fenced"
	// CleanupDone says that what the named finalizer guards has been dealt with.
	CleanupDone Confirmation = "cleanup-done"
)

// Confirmations lists all that a person can vouch for.
var Confirmations = []Confirmation{NodeFenced, CleanupDone}

// Request is what the user wants done.
type Request struct {
	Namespace, Name string
	// Finalizer is the one to remove. When it is empty, the action is a force delete.
	Finalizer string
	Confirmed []Confirmation
	// ReachesLostNodes is set when a capture does not depend on the node's kubelet.
	ReachesLostNodes bool
}

// Decision is the gate's answer.
type Decision struct {
	// Pod is nil when it could not be read.
	Pod *corev1.Pod
	// Refusal is set when the action makes no sense for this pod, however safe it is.
	Refusal string
	// Checks is empty for a pod that is not being deleted.
	Checks []report.Check
	// Leaks says what skipping the finalizer may cost.
	Leaks string
	// DueIn is how soon the checks could pass, when all that blocks them is a deadline
	// that a force delete has just moved to the present. Otherwise it is zero.
	DueIn time.Duration
	// Permit is nil unless there is no Refusal and every check has passed.
	Permit *Permit
	// Missing is what the checks asked for and the snapshot lacks. The decision is
	// final once it is empty.
	Missing []evidence.Query
}

// Permit allows one action on one pod. Its zero value allows nothing.
type Permit struct {
	namespace, name, finalizer string
	uid                        types.UID
	index                      int
}

// Pod identifies the pod that was checked. A StatefulSet reuses names, so only
// the UID shows that a write reaches that pod.
func (p *Permit) Pod() (namespace, name string, uid types.UID) { return p.namespace, p.name, p.uid }

// Finalizer is the entry that may be removed, and its place in the list. It is
// empty when the permit is for a force delete.
func (p *Permit) Finalizer() (name string, index int) { return p.finalizer, p.index }

// evaluation is the state of one decision.
type evaluation struct {
	*evidence.Reader
	Request
	snapshot *evidence.Snapshot
	now      time.Time
	pod      *corev1.Pod
	// asked holds the questions that were asked through another reader.
	asked []evidence.Query
}

// Decide runs the checks.
func Decide(s *evidence.Snapshot, req Request) Decision {
	r := &evaluation{Reader: evidence.NewReader(s), Request: req, snapshot: s, now: s.Now}
	d := r.decide()
	d.Missing = slices.Concat(r.Missing(), r.asked)
	slices.SortFunc(d.Missing, evidence.Compare)
	if d.Missing = slices.Compact(d.Missing); len(d.Missing) > 0 {
		d.Permit = nil
	}
	return d
}

func (r *evaluation) decide() Decision {
	found := evidence.Pods.Get(r.Reader, r.Namespace, r.Name)
	switch {
	case found.Absent():
		return Decision{Refusal: "the pod no longer exists"}
	case !found.Present():
		return Decision{Refusal: "the pod could not be read: " + found.Why}
	}
	r.pod = found.Or(nil)
	d := Decision{Pod: r.pod, Refusal: r.refusal()}
	if r.pod.DeletionTimestamp == nil || podstate.Mirror(r.pod) {
		return d
	}
	left := r.checkNode()
	overdue, others := named("overdue", r.overdue()), []report.Check{
		named("node-clear", allOf(left.processes, left.sandbox, left.mounts)),
		named("no-twin", r.noTwin(left)),
		named("no-stale-writer", left.processes),
	}
	if slices.Contains(r.pod.Finalizers, r.Finalizer) {
		var cleanup report.Check
		cleanup, d.Leaks = r.cleanup()
		others = append(others, named("cleanup", cleanup))
	}
	d.Checks = append([]report.Check{overdue}, others...)
	switch {
	case d.Refusal != "" || slices.ContainsFunc(others, func(c report.Check) bool { return c.Result != report.CheckPassed }):
	case overdue.Result != report.CheckPassed:
		d.DueIn = r.dueIn()
	default:
		d.Permit = &Permit{r.Namespace, r.Name, r.Finalizer, r.pod.UID, slices.Index(r.pod.Finalizers, r.Finalizer)}
	}
	return d
}

// refusal says why the action is not for this pod, or would bring it no nearer to going.
func (r *evaluation) refusal() string {
	pod := r.pod
	switch forced := podstate.Grace(pod) == 0; {
	case podstate.Mirror(pod):
		return fmt.Sprintf("this is a static pod, and deleting its mirror pod does not stop it; remove its manifest on %s", pod.Spec.NodeName)
	case pod.DeletionTimestamp == nil:
		return "the pod is not Terminating; delete it with kubectl delete first"
	case r.Finalizer == "" && forced && len(pod.Finalizers) > 0:
		return "a force delete would change nothing, because only finalizers block the deletion; use --finalizer to remove one of: " + strings.Join(pod.Finalizers, ", ")
	case r.Finalizer == "":
	case len(pod.Finalizers) == 0:
		return "the pod has no finalizers"
	case !slices.Contains(pod.Finalizers, r.Finalizer):
		if meant, ok := nearest.Name(r.Finalizer, pod.Finalizers); ok {
			return fmt.Sprintf("the pod has no finalizer %s; did you mean %s?", r.Finalizer, meant)
		}
		return fmt.Sprintf("the pod has no finalizer %s, only %s", r.Finalizer, strings.Join(pod.Finalizers, ", "))
	case !forced:
		return "the pod is still waiting for its kubelet, not for the finalizer. The force delete comes first (release without --finalizer); remove the finalizer after that"
	}
	return ""
}

func (r *evaluation) confirmed(c Confirmation) bool { return slices.Contains(r.Confirmed, c) }
