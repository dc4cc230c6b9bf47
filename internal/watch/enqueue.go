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

// enqueue queues the objects that an update may have changed. initial is set for the first lists.
func (q *workQueue) enqueue(u update, initial bool, now time.Time) {
	switch u.kind {
	case evidence.Events.Type:
		if e, ok := u.is.(*corev1.Event); ok {
			about := e.InvolvedObject
			q.enqueueWarning(evidence.Type{APIVersion: about.APIVersion, Kind: about.Kind}.Ref(about.Namespace, about.Name), now)
		}
	case evidence.PDBs.Type:
		if u.was == nil || u.is == nil || blocks(u.was) != blocks(u.is) {
			for _, node := range q.cache.kept(evidence.Nodes.Type) {
				q.enqueueDrain(evidence.Nodes.Ref("", node.GetName()), node, initial, now)
			}
		}
	case evidence.Nodes.Type:
		if u.removed || fingerprint(u.was) != fingerprint(u.is) {
			q.enqueueNode(u, initial, now)
		}
	default:
		q.enqueueObject(u, initial, now)
	}
}

func blocks(o evidence.Object) bool {
	budget, ok := o.(*policyv1.PodDisruptionBudget)
	return ok && budget.Status.DisruptionsAllowed == 0
}

func (q *workQueue) markUrgent(ref report.Ref, now time.Time) {
	if it := q.items[ref]; it != nil {
		it.urgent, it.changed = true, now
		it.dueBy(now)
	}
}

// enqueueWarning ignores Warning Events about a pod that is not yet overdue.
func (q *workQueue) enqueueWarning(ref report.Ref, now time.Time) {
	it := q.items[ref]
	switch object, _ := q.cache.find(ref); {
	case it == nil || object == nil:
	case q.tracker.hasIncident(ref):
		it.dueBy(it.diagnosedAt.Add(minResync))
	case ref.Kind != evidence.Pods.Kind || diagnose.ScheduleOf(object, now).Due:
		q.markUrgent(ref, now)
	}
}

// enqueueDrain keeps a node in the queue while it is cordoned, for the healthy pods that a drain cannot evict.
func (q *workQueue) enqueueDrain(ref report.Ref, node evidence.Object, initial bool, now time.Time) {
	if node != nil && q.stillMatters(node, now) && q.items[ref] == nil {
		q.items[ref] = &item{initial: initial}
	}
	q.markUrgent(ref, now)
}

// enqueueNode requeues the pods on a node that was lost or came back.
func (q *workQueue) enqueueNode(u update, initial bool, now time.Time) {
	if q.enqueueDrain(u.ref, u.is, initial, now); u.removed {
		delete(q.items, u.ref)
	}
	if initial {
		return
	}
	for ref := range q.items {
		object, _ := q.cache.find(ref)
		if pod, ok := object.(*corev1.Pod); ok && pod.Spec.NodeName == u.ref.Name {
			q.markUrgent(ref, now)
		}
	}
}

func (q *workQueue) enqueueObject(u update, initial bool, now time.Time) {
	it, tracked := q.items[u.ref], q.tracker.hasIncident(u.ref) && !u.gone()
	if u.is == nil && !tracked && (it == nil || !it.running || u.removed) {
		delete(q.items, u.ref)
		return
	}
	if it == nil {
		it = &item{}
		q.items[u.ref] = it
	}
	moved := u.gone() || fingerprint(u.was) != fingerprint(u.is)
	if moved {
		it.changed = now
	}
	switch {
	case u.is == nil, tracked && moved:
		it.dueBy(now)
	case tracked:
		// One more restart of a known crash loop is not urgent.
		it.dueBy(it.diagnosedAt.Add(minResync))
	default:
		schedule := diagnose.ScheduleOf(u.is, now)
		it.urgent = true
		// The Event that tells why a workload lacks pods may be older than the watch.
		if schedule.Due || initial && u.kind != evidence.Pods.Type {
			it.initial = it.initial || initial
			it.dueBy(now)
		} else {
			it.dueBy(cmp.Or(schedule.Next, now.Add(minResync)))
		}
	}
	if initial {
		it.changed = now.Add(-maxResync)
	}
}

// fingerprint sums up the fields that a cause may depend on, and leaves out what a crash loop changes at every restart.
func fingerprint(o evidence.Object) string {
	switch o := o.(type) {
	case nil:
		return ""
	case *corev1.Node:
		return fmt.Sprint(o.Spec.Unschedulable, podstate.NodeReady(o).Status)
	case *corev1.Pod:
		sum := fmt.Sprint(o.DeletionTimestamp, o.Finalizers, o.Status.Phase, o.Spec.NodeName)
		for _, c := range podstate.Containers(o) {
			if run := c.LastRun(); run != nil {
				sum += fmt.Sprint(c.Name, run.ExitCode, run.Reason)
			} else {
				sum += fmt.Sprint(c.Name, c.Status.Ready, c.Status.State.Running != nil)
			}
		}
		return sum
	}
	return fmt.Sprint(o.GetDeletionTimestamp(), o.GetFinalizers(), o.GetGeneration())
}
