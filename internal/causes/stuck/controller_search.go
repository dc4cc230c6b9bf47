package stuck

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
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

type controllerKey struct{ finalizer, manager, namespace, node string }

// controllersOf finds the controller of each of the subject's finalizers.
func controllersOf(p *rule.Pass) []*controller {
	var out []*controller
	for _, name := range p.Object.GetFinalizers() {
		key := controllerKey{finalizer: name, manager: finalizer.Manager(p.Object, name), namespace: p.Ref.Namespace}
		c := findController(p, key)
		// Only a DaemonSet's answer depends on the node.
		if c.ref.Kind == "DaemonSet" && p.Pod != nil {
			key.node = p.Pod.Spec.NodeName
			c = findController(p, key)
		}
		out = append(out, c)
	}
	return out
}

var findController = rule.OncePerKey(func(p *rule.Pass, key controllerKey) *controller {
	c := &controller{Clues: finalizer.Clues{Finalizer: key.finalizer, Manager: key.manager}}
	c.Known, _ = finalizer.Lookup(key.finalizer)
	if c.Known.BuiltIn {
		readControllerManager(p, c)
	} else {
		searchForController(p, c, key)
	}
	return c
})

// readControllerManager uses the Lease, since managed clusters hide the pod.
func readControllerManager(p *rule.Pass, c *controller) {
	c.fit, c.ref = finalizer.Named, evidence.Leases.Ref(metav1.NamespaceSystem, controllerManager)
	lease := evidence.Leases.Get(p.Reader, metav1.NamespaceSystem, controllerManager)
	c.lease, c.leaderless = kube.LeaseStateOf(p, lease.Or(nil)), lease.Absent()
	switch {
	case c.lease.Stale:
		c.state = controllerDown
	case c.lease.Known:
		c.state = controllerRunning
	}
}

type candidate struct {
	kind evidence.Type
	*metav1.PartialObjectMetadata
	fit finalizer.Fit
}

// maxCandidates is the number of similarly named workloads whose health is read.
const maxCandidates = 3

func searchForController(p *rule.Pass, c *controller, key controllerKey) {
	lease, leases := findLease(p, c)
	candidates, allSeen := findCandidates(p, c, key.namespace)
	for _, found := range candidates[:min(len(candidates), maxCandidates)] {
		// A controller in the pod's own namespace is taken to be the pod's. Otherwise any of the candidates may be.
		if found.fit < candidates[0].fit || found.Namespace != key.namespace && candidates[0].Namespace == key.namespace {
			break
		}
		trial := *c
		if readWorkload(p, &trial, found, key.node); c.ref == (report.Ref{}) || trial.state == controllerRunning && c.state != controllerRunning {
			*c = trial
		}
	}
	switch {
	case c.lease.Known && !c.lease.Stale && c.lease.Holder != "" && (len(candidates) == 0 || c.fit < finalizer.Named):
		*c = controller{Clues: c.Clues, state: controllerRunning, ref: lease, lease: c.lease}
	case len(candidates) == 0 && allSeen && !leases.Pending() && !c.Known.Hidden:
		c.state = controllerNotFound
	}
	c.sole = allSeen && leases.Present() && (len(candidates) < 2 || candidates[1].fit < candidates[0].fit)
}

// findLease looks for the controller's leader-election Lease. It shows a
// controller that runs outside the cluster, or under a name that gives no hint.
func findLease(p *rule.Pass, c *controller) (ref report.Ref, leases evidence.Fact[[]*coordinationv1.Lease]) {
	notOfNodes := evidence.Selector{Fields: fields.OneTermNotEqualSelector("metadata.namespace", corev1.NamespaceNodeLease).String()}
	leases = evidence.Leases.Select(p.Reader, "", notOfNodes)
	for _, lease := range evidence.Seen(leases) {
		if state := kube.LeaseStateOf(p, lease); c.FitsLease(lease.Name) && state.Renewed.After(c.lease.Renewed) {
			c.lease, ref = state, evidence.Leases.Ref(lease.Namespace, lease.Name)
		}
	}
	return ref, leases
}

// findCandidates lists the workloads that may be the controller, best first.
func findCandidates(p *rule.Pass, c *controller, namespace string) (found []candidate, allSeen bool) {
	allSeen = true
	consider := func(kind evidence.Type, selector evidence.Selector) {
		index := p.Index(kind, "", selector)
		allSeen = allSeen && index.Present()
		if index.Failed() && namespace != "" {
			index = p.Index(kind, namespace, selector)
		}
		for _, w := range evidence.Seen(index) {
			fit := c.Fit(w)
			if holdsLease(w.Name, c.lease.Holder) {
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
	otherNamespace := func(c candidate) int {
		if c.Namespace == namespace {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(found, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.fit, a.fit), cmp.Compare(otherNamespace(a), otherNamespace(b)), cmp.Compare(len(a.Name), len(b.Name)))
	})
	return found, allSeen
}

// holdsLease reports whether a Lease's holder is a pod of the named workload. A holder
// is a pod's name, often with an underscore and a random ID after it.
func holdsLease(workload, holder string) bool {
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
func readWorkload(p *rule.Pass, c *controller, found candidate, node string) {
	c.fit, c.ref, c.state = found.fit, found.kind.Ref(found.Namespace, found.Name), controllerUnknown
	object, read := p.GetObject(found.kind, found.Namespace, found.Name).Get()
	if !read {
		return
	}
	if pod, bare := object.(*corev1.Pod); bare {
		c.pods = []*corev1.Pod{pod}
	} else {
		pods, whole := kube.OwnedPods(p, object).Get()
		if !whole {
			return
		}
		s, _ := kube.SpecOf(object)
		c.pods, c.scaledToZero = pods, s.Wanted == 0 && found.kind != evidence.DaemonSets.Type
	}
	if found.kind == evidence.DaemonSets.Type && node != "" {
		c.pods = slices.DeleteFunc(c.pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node })
	}
	c.state = controllerDown
	if slices.ContainsFunc(c.pods, rule.With(p, kube.Serves)) {
		c.state = controllerRunning
	}
}
