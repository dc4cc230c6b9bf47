package watch

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// note puts on the agenda what an update may have changed. standing is set for the first lists.
func (a *agenda) note(u update, standing bool, now time.Time) {
	switch u.kind {
	case evidence.Events.Type:
		if e, ok := u.is.(*corev1.Event); ok {
			about := e.InvolvedObject
			a.noteWarning(evidence.Type{APIVersion: about.APIVersion, Kind: about.Kind}.Ref(about.Namespace, about.Name), now)
		}
	case evidence.Budgets.Type:
		if u.was == nil || u.is == nil || blocks(u.was) != blocks(u.is) {
			for _, node := range a.mirror.kept(evidence.Nodes.Type) {
				a.noteDrain(evidence.Nodes.Ref("", node.GetName()), node, standing, now)
			}
		}
	case evidence.Nodes.Type:
		if u.removed || shapeOf(u.was) != shapeOf(u.is) {
			a.noteNode(u, standing, now)
		}
	default:
		a.noteObject(u, standing, now)
	}
}

func blocks(o evidence.Object) bool {
	budget, ok := o.(*policyv1.PodDisruptionBudget)
	return ok && budget.Status.DisruptionsAllowed == 0
}

func (a *agenda) wake(ref report.Ref, now time.Time) {
	if it := a.items[ref]; it != nil {
		it.fresh, it.changed = true, now
		it.by(now)
	}
}

// noteWarning ignores the complaints about a pod that is still in good time.
func (a *agenda) noteWarning(ref report.Ref, now time.Time) {
	it := a.items[ref]
	switch object, _ := a.mirror.find(ref); {
	case it == nil || object == nil:
	case a.ledger.holds(ref):
		it.by(it.looked.Add(soonestReview))
	case ref.Kind != evidence.Pods.Kind || diagnose.OutlookOf(object, now).Ripe:
		a.wake(ref, now)
	}
}

// noteDrain keeps a node on the agenda while it is cordoned, for the sound pods that a drain cannot evict.
func (a *agenda) noteDrain(ref report.Ref, node evidence.Object, standing bool, now time.Time) {
	if node != nil && a.stillMatters(node, now) && a.items[ref] == nil {
		a.items[ref] = &item{standing: standing}
	}
	a.wake(ref, now)
}

// noteNode wakes the pods on a node that was lost or came back.
func (a *agenda) noteNode(u update, standing bool, now time.Time) {
	if a.noteDrain(u.ref, u.is, standing, now); u.removed {
		delete(a.items, u.ref)
	}
	if standing {
		return
	}
	for ref := range a.items {
		object, _ := a.mirror.find(ref)
		if pod, ok := object.(*corev1.Pod); ok && pod.Spec.NodeName == u.ref.Name {
			a.wake(ref, now)
		}
	}
}

func (a *agenda) noteObject(u update, standing bool, now time.Time) {
	it, held := a.items[u.ref], a.ledger.holds(u.ref) && !u.gone()
	if u.is == nil && !held && (it == nil || !it.busy || u.removed) {
		delete(a.items, u.ref)
		return
	}
	if it == nil {
		it = &item{}
		a.items[u.ref] = it
	}
	moved := u.gone() || shapeOf(u.was) != shapeOf(u.is)
	if moved {
		it.changed = now
	}
	switch {
	case u.is == nil, held && moved:
		it.by(now)
	case held:
		// One more restart of a known loop is no hurry.
		it.by(it.looked.Add(soonestReview))
	default:
		outlook := diagnose.OutlookOf(u.is, now)
		it.fresh = true
		// The Event that tells why a workload lacks pods may be older than the watch.
		if outlook.Ripe || standing && u.kind != evidence.Pods.Type {
			it.standing = it.standing || standing
			it.by(now)
		} else {
			it.by(cmp.Or(outlook.Next, now.Add(soonestReview)))
		}
	}
	if standing {
		it.changed = now.Add(-latestReview)
	}
}

// shapeOf sums up what a cause may turn on, and leaves out what a crash loop changes at every turn.
func shapeOf(o evidence.Object) string {
	switch o := o.(type) {
	case nil:
		return ""
	case *corev1.Node:
		return fmt.Sprint(o.Spec.Unschedulable, podstate.NodeReady(o).Status)
	case *corev1.Pod:
		shape := fmt.Sprint(o.DeletionTimestamp, o.Finalizers, o.Status.Phase, o.Spec.NodeName)
		for _, c := range podstate.Containers(o) {
			if run := c.LastRun(); run != nil {
				shape += fmt.Sprint(c.Name, run.ExitCode, run.Reason)
			} else {
				shape += fmt.Sprint(c.Name, c.Status.Ready, c.Status.State.Running != nil)
			}
		}
		return shape
	}
	return fmt.Sprint(o.GetDeletionTimestamp(), o.GetFinalizers(), o.GetGeneration())
}
