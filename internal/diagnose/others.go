package diagnose

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// WorkloadTypes are those that create pods themselves.
var WorkloadTypes = []evidence.Type{
	evidence.ReplicaSets.Type, evidence.StatefulSets.Type, evidence.DaemonSets.Type, evidence.Jobs.Type, evidence.ReplicationControllers.Type,
}

// searchedWorkloads adds Deployments, which lack pods too when they get no ReplicaSet.
var searchedWorkloads = append(slices.Clip(WorkloadTypes), evidence.Deployments.Type)

func objectSubject(s symptom, t evidence.Type, object evidence.Object) *subject {
	return &subject{symptom: s, kind: t, ref: t.Ref(object.GetNamespace(), object.GetName()), object: object}
}

// scanOthers finds the trouble that no pod shows: stuck namespaces and claims, and
// workloads whose pods are never created.
func (r *run) scanOthers(namespace, labels string) []*subject {
	out := r.shortWorkloads(namespace, labels, nil)
	stuck := func(t evidence.Type, objects ...evidence.Object) {
		for _, object := range objects {
			if s := objectSubject(lingering, t, object); r.overstays(s) {
				out = append(out, s)
			}
		}
	}
	stuck(evidence.Claims.Type, evidence.Seen(r.Troubled(evidence.Claims.Type, namespace, labels))...)
	switch {
	case labels != "":
	case namespace == "":
		stuck(evidence.Namespaces.Type, evidence.Seen(r.Troubled(evidence.Namespaces.Type, "", ""))...)
	default:
		if own, ok := evidence.Namespaces.Get(r.Reader, "", namespace).Get(); ok {
			stuck(evidence.Namespaces.Type, own)
		}
	}
	return out
}

// shortWorkloads lists the workloads that have fewer pods than they want, under one owner if that is given.
func (r *run) shortWorkloads(namespace, labels string, under evidence.Object) []*subject {
	var out []*subject
	listed := map[report.Ref]bool{}
	for _, t := range searchedWorkloads {
		for _, w := range r.lackingPods(t, namespace, labels) {
			if w.GetDeletionTimestamp() != nil || under != nil && !r.ownedBy(w, under, 0).Present() {
				continue
			}
			s := objectSubject(podless, t, w)
			// People know a ReplicaSet by its Deployment, which repeats its failure.
			if link := metav1.GetControllerOfNoCopy(w); link != nil && link.Kind == "Deployment" {
				if top, ok := r.readOwner(w.GetNamespace(), *link).object.Get(); ok {
					s = objectSubject(podless, evidence.Deployments.Type, top)
				}
			}
			if s.tentative = true; !listed[s.ref] {
				listed[s.ref], out = true, append(out, s)
			}
		}
	}
	r.workloads = append(r.workloads, out...)
	return out
}

// lackingPods lists the workloads of a type that are short of pods. In a cluster, a pod that
// is not ready speaks for itself. Files may leave it out, and hold its workload's count.
func (r *run) lackingPods(t evidence.Type, namespace, labels string) []evidence.Object {
	if r.scope.Files == nil {
		return evidence.Seen(r.Troubled(t, namespace, labels))
	}
	return slices.DeleteFunc(evidence.Seen(r.List(t, namespace, labels)), func(w evidence.Object) bool {
		progress, _ := podstate.ProgressOf(w)
		manifest := w.GetCreationTimestamp().Time.IsZero() && w.GetGeneration() == 0 && progress.Existing == 0 && creationRefusal(w) == ""
		return manifest || progress.Ready >= progress.Wanted && !podstate.Troubled(w)
	})
}

// triageTarget picks out what is wrong with a named object that its pods do not account for.
func (r *run) triageTarget(t evidence.Type, object evidence.Object, pods []*corev1.Pod) []*subject {
	if t == evidence.Namespaces.Type {
		return r.scanOthers(object.GetName(), "")
	}
	s := objectSubject(lingering, t, object)
	_, builtIn := shapeOf(object)
	switch {
	case object.GetDeletionTimestamp() != nil:
		// An owner that waits for its pods is found from those.
		waitsForPods := len(pods) > 0 && slices.Contains(object.GetFinalizers(), metav1.FinalizerDeleteDependents)
		if r.overstays(s) && !waitsForPods {
			return []*subject{s}
		}
	case builtIn:
		return r.triageWorkload(objectSubject(podless, t, object), pods)
	case t != evidence.Claims.Type && t != evidence.Services.Type:
		return r.shortWorkloads(object.GetNamespace(), "", object)
	}
	return nil
}

// triageWorkload decides how a named workload is examined. Where a pod of its own is not
// healthy, that pod tells the story, and the workload adds only a refusal of its other pods.
func (r *run) triageWorkload(s *subject, pods []*corev1.Pod) []*subject {
	r.workloads = append(r.workloads, s)
	shape, _ := shapeOf(s.object)
	progress, _ := podstate.ProgressOf(s.object)
	podsTell := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return podstate.Suspect(pod, r.now) })
	switch young := r.now.Sub(s.object.GetCreationTimestamp().Time) <= settleTime; {
	case len(pods) == 0 && shape.wanted > 0 && !young, progress.Stalled && !progress.Done() && !podsTell:
	// Files may leave out the pod that is not ready.
	case !progress.Done() && !podsTell && r.stillMoving(s.object, progress, pods) && (r.scope.Files == nil || len(pods) >= int(progress.Existing)):
		s.early = true
	case podstate.ShortOfPods(s.object) || s.kind == evidence.Deployments.Type:
		s.tentative = true
	default:
		return nil
	}
	return []*subject{s}
}

// stillMoving reports whether a workload has changed so lately that its controller may just not have caught up.
func (r *run) stillMoving(workload evidence.Object, progress podstate.Progress, pods []*corev1.Pod) bool {
	// The API does not date a change that the controller has yet to see.
	if progress.Unobserved && progress.Ready >= progress.Wanted {
		return true
	}
	lately := func(t time.Time) bool { return r.now.Sub(t) < silentTime }
	return lately(progress.Changed) || lately(workload.GetCreationTimestamp().Time) ||
		slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return lately(pod.CreationTimestamp.Time) })
}

func trueCondition(ns *corev1.Namespace, kind corev1.NamespaceConditionType) string {
	for _, c := range ns.Status.Conditions {
		if c.Type == kind && c.Status == corev1.ConditionTrue {
			return c.Message
		}
	}
	return ""
}
