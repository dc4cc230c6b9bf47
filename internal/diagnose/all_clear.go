package diagnose

import (
	"fmt"
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// That no rule found a fault does not make a pod healthy. Whatever is in scope and has no
// incident is either seen to be healthy or finished, or not ready in good time, or a gap.

// notReady lists what is in scope, has no fault, and is not seen to be healthy or finished.
func (r *run) notReady() []report.Ref {
	var refs []report.Ref
	for _, pod := range r.suspects {
		// A failed pod without a fault is a try that its Job has made up for.
		over := podstate.Terminal(pod) && (pod.Status.Phase == corev1.PodSucceeded || len(r.byObject[podRef(pod)]) > 0)
		if !r.hasFault(podRef(pod)) && (pod.DeletionTimestamp != nil || !over && (!podstate.Ready(pod) || len(r.byObject[podRef(pod)]) > 0)) {
			refs = append(refs, podRef(pod))
		}
	}
	for _, v := range r.verdicts {
		if v.pod == nil && !r.hasFault(v.ref) {
			refs = append(refs, v.ref)
		}
	}
	slices.SortFunc(refs, report.Ref.Compare)
	return slices.Compact(refs)
}

func (r *run) hasFault(ref report.Ref) bool {
	return slices.ContainsFunc(r.byObject[ref], func(v *verdict) bool {
		root, _ := v.root()
		return v.Severity != report.Info || root.Severity != report.Info
	})
}

// withholdAllClear notes, for a run that has found no fault, each reason why there may still be one.
func (r *run) withholdAllClear() {
	doubted := map[string][]string{}
	for _, pod := range r.suspects {
		if len(r.byObject[podRef(pod)]) > 0 || r.isManifest(pod) {
			continue
		}
		if why := r.doubt(pod); why != "" {
			doubted[why] = append(doubted[why], pod.Name)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(doubted)) {
		r.noteUnread("the health of pod "+phrase.List(doubted[why]), why)
	}
	r.noteMissingPods()
	r.noteLostNodes()
	for q, why := range r.Failed() {
		r.unread = r.unread || r.mayHideFault(q, why)
	}
}

func (r *run) noteUnread(what, why string, commands ...string) {
	r.unread = true
	r.noteGap(what, why, commands...)
}

// doubt says why a pod with no incident is neither seen to be healthy, nor on its way there. It is empty if it is.
func (r *run) doubt(pod *corev1.Pod) string {
	switch pod.Status.Phase {
	case corev1.PodSucceeded:
		return ""
	case corev1.PodPending, corev1.PodRunning:
	default:
		return "its status does not say"
	}
	_, atGate := gatedSince(pod)
	inGoodTime := atGate || pod.Status.Phase == corev1.PodPending && r.now.Sub(lastProgress(pod)) < silentTime
	for _, c := range podstate.Containers(pod) {
		done := c.Status.State.Terminated
		switch {
		case c.Finished():
			if c.Role == "" && r.now.Sub(done.FinishedAt.Time) >= silentTime {
				return "a container finished long ago, and the others keep the pod from finishing"
			}
			inGoodTime = inGoodTime || c.Role == "" && !partial(pod)
		case done != nil && (failed(done) || !partial(pod)):
			return "a container has just ended, and it is too soon to tell whether it comes back"
		case done != nil:
			return "a container has ended, and the text does not say whether it was meant to"
		case c.Looping(r.now) && !r.excused[containerKey{podRef(pod), c.Name}] && !afterReboot(c):
			if r.clockLags() {
				return "it has restarted, and the files do not say how long ago; --now does"
			}
			return "it has restarted lately, and was not examined"
		case r.justRestarted(pod, c) && !r.excused[containerKey{podRef(pod), c.Name}]:
			return "it has just been restarted, and it is too soon to tell whether it stays up"
		case c.Status.State.Running != nil && !c.Status.Ready:
			inGoodTime = true
		}
	}
	switch ready := podstate.Condition(pod, corev1.PodReady); {
	case inGoodTime, podstate.Ready(pod) && pod.Status.Phase == corev1.PodRunning:
		return ""
	case ready != nil && !r.clockLags() && r.now.Sub(ready.LastTransitionTime.Time) < readyTime:
		return ""
	}
	return "it is not seen to be Ready, and nothing says why"
}

// noteMissingPods notes each workload that lacks ready pods, unless a pod of its own that is on its way accounts for that.
func (r *run) noteMissingPods() {
	waiting := map[report.Ref]bool{}
	for _, pod := range r.suspects {
		if podstate.Ready(pod) && pod.DeletionTimestamp == nil || podstate.Terminal(pod) && pod.DeletionTimestamp == nil && len(r.byObject[podRef(pod)]) == 0 {
			continue
		}
		waiting[r.workload(pod)] = true
		for _, o := range r.owners(pod) {
			waiting[o.ref] = true
		}
	}
	for _, s := range r.workloads {
		if waiting[s.ref] || len(r.byObject[s.ref]) > 0 {
			continue
		}
		what := "the pods of " + argument(s.ref)
		var see []string
		if r.scope.Files != nil {
			see = append(see, r.kubectl("", s.ref.Namespace, "get", "pods,events", "-o", "yaml").Command)
		}
		progress, _ := podstate.ProgressOf(s.object)
		switch job, isJob := s.object.(*batchv1.Job); {
		case isJob && podstate.JobIs(job, batchv1.JobFailed):
			r.noteUnread(what, "it has failed, and no pod is left to say why", see...)
		case progress.Ready < progress.Wanted || podstate.ShortOfPods(s.object):
			r.noteUnread(what, fmt.Sprintf("it has %d of %d ready, and nothing that was seen says why", progress.Ready, progress.Wanted), see...)
		case !progress.Done():
			r.noteUnread(what, fmt.Sprintf("its rollout stands at %d of %d, and nothing that was seen says why", progress.Updated, progress.Wanted), see...)
		}
	}
}

// noteLostNodes notes each pod that files show as Ready on a node that they show as lost. In
// a cluster the node controller marks such a pod, but files may have been made at different times.
func (r *run) noteLostNodes() {
	if r.scope.Files == nil || r.named != nil {
		return
	}
	for _, node := range evidence.Seen(evidence.Nodes.All(r.Reader, "")) {
		if podstate.NodeReady(node).Status != corev1.ConditionUnknown {
			continue
		}
		onNode := evidence.OnNode(node.Name)
		onNode.Labels = r.scope.Labels
		if evidence.Find(evidence.Pods.Select(r.Reader, r.scanNamespace(), onNode), podstate.Ready).Present() {
			r.noteUnread("the health of the pods on "+node.Name, "the node has stopped reporting, so their status is old")
		}
	}
}

// mayHideFault reports whether a question that went unanswered stands in the way of an all-clear.
// One that can never be answered does not: whoever may read only pods, or has only pods in
// their files, asks about pods. With no pods, that leaves nothing that was seen.
func (r *run) mayHideFault(q evidence.Query, why string) bool {
	search := q.Verb == evidence.Troubled && q.Type != evidence.Deployments.Type
	switch why {
	case evidence.NotInFiles:
		return false
	case evidence.Forbidden:
		return search && r.scanned == 0
	case evidence.NotInSnapshot:
		return search
	}
	return true
}
