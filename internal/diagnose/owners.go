package diagnose

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

// maxOwnerDepth ends the walk up a cycle of owner references.
const maxOwnerDepth = 6

// owner is one link in the chain above an object.
type owner struct {
	metav1.OwnerReference
	ref report.Ref
	// object is Absent when the owner is gone, or another has taken its name.
	object evidence.Fact[evidence.Object]
}

// ownerOf returns an object's controller, or else its first owner.
func ownerOf(object metav1.Object) *metav1.OwnerReference {
	if c := metav1.GetControllerOfNoCopy(object); c != nil {
		return c
	}
	if refs := object.GetOwnerReferences(); len(refs) > 0 {
		return &refs[0]
	}
	return nil
}

func (r *run) readOwner(namespace string, link metav1.OwnerReference) owner {
	t := evidence.Type{APIVersion: link.APIVersion, Kind: link.Kind}
	o := owner{OwnerReference: link, ref: t.Ref(namespace, link.Name), object: r.Object(t, namespace, link.Name)}
	if object, ok := o.object.Get(); ok {
		o.ref.Namespace = object.GetNamespace()
		if uid := object.GetUID(); uid != link.UID && uid != "" && link.UID != "" {
			o.object = evidence.Fact[evidence.Object]{State: evidence.Absent}
		}
	}
	return o
}

// owners walks up from an object, nearest owner first.
func (r *run) owners(object metav1.Object) []owner {
	var chain []owner
	for link := ownerOf(object); link != nil && link.Kind != "Node" && len(chain) < maxOwnerDepth; link = ownerOf(object) {
		o := r.readOwner(object.GetNamespace(), *link)
		chain = append(chain, o)
		parent, read := o.object.Get()
		if !read {
			break
		}
		object = parent
	}
	return chain
}

// workload is the object that a person would edit to change a pod: its topmost
// owner, or the pod itself.
func (r *run) workload(pod *corev1.Pod) report.Ref {
	chain := r.owners(pod)
	if len(chain) == 0 {
		return podRef(pod)
	}
	top := chain[len(chain)-1]
	// A Deployment names its ReplicaSets after itself and the template's hash.
	if hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; top.Kind == "ReplicaSet" && top.object.Unknown() && hash != "" {
		if name, ok := strings.CutSuffix(top.Name, "-"+hash); ok {
			return evidence.Deployments.Ref(pod.Namespace, name)
		}
	}
	return top.ref
}

// inStatefulSet reports whether a pod's replacement takes its name and volumes.
func inStatefulSet(pod *corev1.Pod) bool {
	link := ownerOf(pod)
	return link != nil && link.Kind == "StatefulSet"
}

// shape is what the built-in workloads have in common.
type shape struct {
	selector *metav1.LabelSelector
	template *corev1.PodTemplateSpec
	// wanted is the number of pods that should exist now.
	wanted int32
}

func shapeOf(object evidence.Object) (shape, bool) {
	count := func(n *int32) int32 {
		if n == nil {
			return 1
		}
		return *n
	}
	switch w := object.(type) {
	case *appsv1.Deployment:
		return shape{w.Spec.Selector, &w.Spec.Template, count(w.Spec.Replicas)}, true
	case *appsv1.ReplicaSet:
		return shape{w.Spec.Selector, &w.Spec.Template, count(w.Spec.Replicas)}, true
	case *appsv1.StatefulSet:
		return shape{w.Spec.Selector, &w.Spec.Template, count(w.Spec.Replicas)}, true
	case *appsv1.DaemonSet:
		return shape{w.Spec.Selector, &w.Spec.Template, w.Status.DesiredNumberScheduled}, true
	case *corev1.ReplicationController:
		return shape{&metav1.LabelSelector{MatchLabels: w.Spec.Selector}, w.Spec.Template, count(w.Spec.Replicas)}, w.Spec.Template != nil
	case *batchv1.Job:
		s := shape{selector: w.Spec.Selector, template: &w.Spec.Template}
		if len(w.Status.Conditions) == 0 && w.Status.Succeeded+w.Status.Failed == 0 && (w.Spec.Suspend == nil || !*w.Spec.Suspend) {
			s.wanted = min(count(w.Spec.Parallelism), 1)
		}
		return s, true
	}
	return shape{}, false
}

// ownedPods lists the pods that have an object among their owners, at any depth.
func (r *run) ownedPods(object evidence.Object) evidence.Fact[[]*corev1.Pod] {
	var narrow evidence.Selector
	if s, ok := shapeOf(object); ok && s.selector != nil {
		if selector, err := metav1.LabelSelectorAsSelector(s.selector); err == nil {
			narrow.Labels = selector.String()
		}
	}
	var doubt *evidence.Fact[bool]
	pods := evidence.Filter(evidence.Pods.Select(r.Reader, object.GetNamespace(), narrow), func(pod *corev1.Pod) bool {
		owned := r.ownedBy(pod, object, 0)
		if owned.Unknown() && narrow.Labels == "" {
			doubt = &owned
			return false
		}
		// Where the chain cannot be read, the selector's word has to do.
		return !owned.Absent()
	})
	if doubt != nil {
		pods.State, pods.Why = evidence.Unknown, doubt.Why
	}
	return pods
}

func (r *run) ownedBy(child, ancestor metav1.Object, depth int) evidence.Fact[bool] {
	links := child.GetOwnerReferences()
	if slices.ContainsFunc(links, func(l metav1.OwnerReference) bool { return l.UID == ancestor.GetUID() }) {
		return evidence.Known(true)
	}
	result := evidence.Fact[bool]{State: evidence.Absent}
	for _, link := range links {
		if depth == maxOwnerDepth || link.Kind == "Node" {
			continue
		}
		above := evidence.Then(r.readOwner(child.GetNamespace(), link).object, func(parent evidence.Object) evidence.Fact[bool] {
			return r.ownedBy(parent, ancestor, depth+1)
		})
		if above.Present() {
			return above
		}
		if above.Unknown() {
			result = above
		}
	}
	return result
}

// creationRefusal reads the refusal from the status of the workloads that keep it there.
func creationRefusal(workload evidence.Object) string {
	switch w := workload.(type) {
	case *appsv1.Deployment:
		if i := slices.IndexFunc(w.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Reason == "FailedCreate" }); i >= 0 {
			return w.Status.Conditions[i].Message
		}
	case *appsv1.ReplicaSet:
		if i := slices.IndexFunc(w.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool { return c.Reason == "FailedCreate" }); i >= 0 {
			return w.Status.Conditions[i].Message
		}
	case *corev1.ReplicationController:
		if i := slices.IndexFunc(w.Status.Conditions, func(c corev1.ReplicationControllerCondition) bool { return c.Reason == "FailedCreate" }); i >= 0 {
			return w.Status.Conditions[i].Message
		}
	}
	return ""
}
