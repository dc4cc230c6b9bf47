package gate

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
)

const (
	mendIt   = "Remove what holds the pod on its node; its kubelet then finishes by itself."
	lookThen = "Look on the node, with --deep or --node-exec."
)

// survey finds out what is left of the pod on its node.
func (r *review) survey() remains {
	node := r.pod.Spec.NodeName
	if node == "" {
		return remains{processes: passed("it was never on a node")}
	}
	pulse, alive := r.pulse()
	switch {
	case pulse.Result != Passed:
		return remains{processes: pulse}
	case !alive:
		return r.surveyLostNode(pulse.Evidence[0])
	}
	left := r.surveyLiveNode()
	if r.confirmed(NodeFenced) {
		left.processes.Evidence = append(left.processes.Evidence, fmt.Sprintf("%s, so it is not fenced", pulse.Evidence[0]))
	}
	return left
}

// pulse passes when it is known whether the node's kubelet is at work. A
// confirmation counts only then, since that is the evidence that could refute it.
func (r *review) pulse() (known Check, alive bool) {
	name := r.pod.Spec.NodeName
	node, lease := evidence.Nodes.Get(r.Reader, "", name), evidence.Leases.Get(r.Reader, corev1.NamespaceNodeLease, name)
	const ask = "Run this as a user who may get nodes, and leases in kube-node-lease."
	switch {
	case node.Unknown():
		return blocked(Unknown, ask, "node %s could not be read (%s), so it may be alive", name, node.Why), false
	case lease.Unknown():
		return blocked(Unknown, ask, "the Lease of %s could not be read (%s), so it may be alive", name, lease.Why), false
	}
	ready := podstate.NodeReady(node.Value)
	if lease.Absent() || lease.Value.Spec.RenewTime == nil {
		switch {
		case node.Absent():
			return passed("node %s and its Lease are gone, which does not stop the machine", name), false
		case ready.Status == corev1.ConditionUnknown:
			return passed("%s has no Lease, and has stopped reporting", name), false
		}
		return passed("%s reports its status", name), true
	}
	lasts := 40 * time.Second
	if d := lease.Value.Spec.LeaseDurationSeconds; d != nil {
		lasts = time.Duration(*d) * time.Second
	}
	age := r.now.Sub(lease.Value.Spec.RenewTime.Time)
	if age <= lasts {
		return passed("%s renewed its Lease %s ago", name, phrase.Duration(age)), true
	}
	// The node's own clock dates its Lease, and may be slow. The node controller goes by changes.
	if ready.Status == corev1.ConditionTrue {
		return blocked(Unknown, "Wait until the node is no longer Ready.", "the Lease of %s is dated %s ago, and the node is still Ready", name, phrase.Duration(age)), false
	}
	return passed("%s last renewed its Lease %s ago", name, phrase.Duration(age)), false
}

// surveyLostNode has no kubelet to ask. The pod's status is an old report, or the
// garbage collector's invention.
func (r *review) surveyLostNode(silence string) remains {
	node := r.pod.Spec.NodeName
	if r.snapshot.Scope.DeepNode && r.ReachesLostNodes {
		left := r.surveyCapture()
		if left.processes.Result == Unknown {
			left.processes.Needs = "If the machine is off, run this without --node-exec and with --confirm node-fenced."
		}
		if left.processes.Result == Failed {
			left.processes.Needs = fmt.Sprintf("Power %s off, or stop the pod's containers there.", node)
		}
		return r.withNetwork(left)
	}
	if !r.confirmed(NodeFenced) {
		needs := fmt.Sprintf("Power %s off, or cut it from its storage, and pass --confirm node-fenced.", node)
		return remains{processes: blocked(Unknown, needs, "%s; a silent kubelet stops no container", silence)}
	}
	// A kubelet that cannot reach the API server may still answer it.
	if evidence.Nodes.Get(r.Reader, "", node).Present() {
		switch running := r.RunningPods(node); {
		case running.Why == evidence.Forbidden:
			return remains{processes: blocked(Unknown, "Run this as a user who may get nodes/proxy.", "%s, and its kubelet could not be asked whether it is up (forbidden)", silence)}
		case slices.ContainsFunc(running.Value, func(pod *corev1.Pod) bool { return pod.UID == r.pod.UID }):
			return remains{processes: blocked(Failed, fmt.Sprintf("Power %s off.", node), "%s, but its kubelet answers, and still runs the pod", silence)}
		}
	}
	vouched := passed("%s, and you confirmed that it is fenced", silence)
	vouched.VouchedBy = NodeFenced
	return remains{processes: vouched}
}

func (r *review) surveyLiveNode() remains {
	if r.snapshot.Scope.DeepNode {
		return r.withNetwork(r.surveyCapture())
	}
	return r.withNetwork(remains{processes: r.askKubelet(), rest: r.volumesByKubelet()})
}

// withNetwork adds what neither a capture nor the runtime shows: an address that is still allocated.
func (r *review) withNetwork(left remains) remains {
	if network := r.networkTornDown(); network.Result == Failed || network.Result == Unknown && left.rest.Result == Passed {
		left.rest = network
	}
	return left
}
