package diagnose

import (
	"cmp"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/finalizer"
	"github.com/podcause/podcause/report"
)

type controllerKey struct{ finalizer, manager, namespace, node string }

// controllersOf finds the controller of each of the subject's finalizers.
func (p *Pass) controllersOf() []*controller {
	var out []*controller
	for _, name := range p.object.GetFinalizers() {
		key := controllerKey{finalizer: name, manager: finalizer.Manager(p.object, name), namespace: p.ref.Namespace}
		if p.pod != nil {
			key.node = p.pod.Spec.NodeName
		}
		out = append(out, p.findController(key))
	}
	return out
}

func (r *run) findController(key controllerKey) *controller {
	// Only a DaemonSet's answer depends on the node, so the others are shared.
	shared := key
	shared.node = ""
	if c := cmp.Or(r.controllers[shared], r.controllers[key]); c != nil {
		return c
	}
	c := &controller{Clues: finalizer.Clues{Finalizer: key.finalizer, Manager: key.manager}}
	c.Known, _ = finalizer.Lookup(key.finalizer)
	if c.Known.BuiltIn {
		r.readControllerManager(c)
	} else {
		r.searchForController(c, key)
	}
	if c.ref.Kind == "DaemonSet" {
		shared = key
	}
	r.controllers[shared] = c
	return c
}

// readControllerManager goes by the Lease, since managed clusters hide the pod.
func (r *run) readControllerManager(c *controller) {
	c.fit, c.ref = finalizer.Named, evidence.Leases.Ref(metav1.NamespaceSystem, controllerManager)
	lease := evidence.Leases.Get(r.Reader, metav1.NamespaceSystem, controllerManager)
	c.lease, c.leaderless = r.stateOfLease(lease.Or(nil)), lease.Absent()
	switch {
	case c.lease.stale:
		c.presence = stopped
	case c.lease.known:
		c.presence = working
	}
}

type candidate struct {
	kind evidence.Type
	*metav1.PartialObjectMetadata
	fit finalizer.Fit
}

// mostCandidates is the number of like-named workloads whose health is read.
const mostCandidates = 3

func (r *run) searchForController(c *controller, key controllerKey) {
	lease, leases := r.findLease(c)
	candidates, allSeen := r.findCandidates(c, key.namespace)
	for _, found := range candidates[:min(len(candidates), mostCandidates)] {
		// One in the pod's own namespace serves it. Of those elsewhere, any may.
		if found.fit < candidates[0].fit || found.Namespace != key.namespace && candidates[0].Namespace == key.namespace {
			break
		}
		trial := *c
		if r.readWorkload(&trial, found, key.node); c.ref == (report.Ref{}) || trial.presence == working && c.presence != working {
			*c = trial
		}
	}
	switch {
	case c.lease.known && !c.lease.stale && c.lease.holder != "" && (len(candidates) == 0 || c.fit < finalizer.Named):
		*c = controller{Clues: c.Clues, presence: working, ref: lease, lease: c.lease}
	case len(candidates) == 0 && allSeen && !leases.Pending() && !c.Known.Hidden:
		c.presence = nowhere
	}
	c.sole = allSeen && leases.Present() && (len(candidates) < 2 || candidates[1].fit < candidates[0].fit)
}

// findLease looks for the controller's leader-election Lease. It shows a
// controller that runs outside the cluster, or under a name that gives no hint.
func (r *run) findLease(c *controller) (ref report.Ref, leases evidence.Fact[[]*coordinationv1.Lease]) {
	notOfNodes := evidence.Selector{Fields: fields.OneTermNotEqualSelector("metadata.namespace", corev1.NamespaceNodeLease).String()}
	leases = evidence.Leases.Select(r.Reader, "", notOfNodes)
	for _, lease := range evidence.Seen(leases) {
		if state := r.stateOfLease(lease); c.FitsLease(lease.Name) && state.renewed.After(c.lease.renewed) {
			c.lease, ref = state, evidence.Leases.Ref(lease.Namespace, lease.Name)
		}
	}
	return ref, leases
}

// findCandidates lists the workloads that may be the controller, best first.
func (r *run) findCandidates(c *controller, namespace string) (found []candidate, allSeen bool) {
	allSeen = true
	consider := func(kind evidence.Type, selector evidence.Selector) {
		index := r.Index(kind, "", selector)
		allSeen = allSeen && index.Present()
		if index.Failed() && namespace != "" {
			index = r.Index(kind, namespace, selector)
		}
		for _, w := range evidence.Seen(index) {
			fit := c.Fit(w)
			if leads(w.Name, c.lease.holder) {
				fit = finalizer.Named
			}
			if fit != finalizer.NoFit {
				found = append(found, candidate{kind, w, fit})
			}
		}
	}
	for _, kind := range []evidence.Type{evidence.Deployments.Type, evidence.StatefulSets.Type, evidence.DaemonSets.Type} {
		consider(kind, evidence.Selector{})
	}
	if program := c.Program(); program != "" && len(found) == 0 && allSeen {
		consider(evidence.Pods.Type, evidence.Named(program))
	}
	away := func(c candidate) int {
		if c.Namespace == namespace {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(found, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.fit, a.fit), cmp.Compare(away(a), away(b)), cmp.Compare(len(a.Name), len(b.Name)))
	})
	return found, allSeen
}

// leads reports whether a Lease's holder is a pod of the named workload. A holder
// is a pod's name, often with an underscore and a random ID after it.
func leads(workload, holder string) bool {
	pod, _, _ := strings.Cut(holder, "_")
	suffix, ok := strings.CutPrefix(pod, workload+"-")
	if !ok {
		return false
	}
	parts := strings.Split(suffix, "-")
	generated := func(s string) bool { return !strings.ContainsAny(s, "aeiou") }
	return len(parts) <= 2 && generated(parts[0]) && generated(parts[len(parts)-1])
}

// readWorkload takes a candidate as the controller, and reads its health.
func (r *run) readWorkload(c *controller, found candidate, node string) {
	c.fit, c.ref, c.presence = found.fit, found.kind.Ref(found.Namespace, found.Name), unseen
	object, read := r.Object(found.kind, found.Namespace, found.Name).Get()
	if !read {
		return
	}
	if pod, bare := object.(*corev1.Pod); bare {
		c.pods = []*corev1.Pod{pod}
	} else {
		pods, whole := r.ownedPods(object).Get()
		if !whole {
			return
		}
		s, _ := shapeOf(object)
		c.pods, c.scaledToZero = pods, s.wanted == 0 && found.kind != evidence.DaemonSets.Type
	}
	if found.kind == evidence.DaemonSets.Type && node != "" {
		c.pods = slices.DeleteFunc(c.pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node })
	}
	c.presence = stopped
	if slices.ContainsFunc(c.pods, r.serves) {
		c.presence = working
	}
}
