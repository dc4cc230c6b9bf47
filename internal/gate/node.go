package gate

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/kubeletlog"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

const (
	removeBlocker = "Fix what blocks the pod on its node. The kubelet then finishes the deletion."
	inspectNode   = "Inspect the node with --deep or --node-exec."
)

// nodeState is what each source says of the pod on its node.
type nodeState struct {
	*evaluation
	heartbeat
	events evidence.Fact[[]*corev1.Event]
	// running is the pod as the runtime has it, and reachability is what came of asking the kubelet.
	running      evidence.Fact[*corev1.Pod]
	reachability evidence.Reachability
	// log is read only from a live kubelet.
	log evidence.Fact[evidence.Log]
	// captured is set when a capture was asked for and can reach the node.
	captured bool
	capture  evidence.Fact[*capture.Capture]
	// teardowns holds what the kubelet's log and the capture's copy of it say of the pod.
	teardowns []teardown
}

// nodeChecks is what is known to be left of the pod on its node.
type nodeChecks struct{ processes, sandbox, mounts report.Check }

// checkNode reads every source, and evaluates each invariant.
func (r *evaluation) checkNode() nodeChecks {
	node := r.pod.Spec.NodeName
	if node == "" {
		never := passed("the pod was never scheduled to a node")
		return nodeChecks{never, never, never}
	}
	beat, unclear := r.readHeartbeat()
	if unclear != nil {
		return nodeChecks{*unclear, *unclear, *unclear}
	}
	s := &nodeState{evaluation: r, heartbeat: beat, captured: r.snapshot.Scope.DeepNode && (beat.alive || r.ReachesLostNodes)}
	s.events = r.Events(evidence.Pods.Type, r.pod.Namespace, r.pod.Name, r.pod.UID)
	// A kubelet that cannot reach the API server may still answer it. Without a Node there is no address to ask at.
	if s.alive || s.registered {
		var pods evidence.Fact[[]*corev1.Pod]
		pods, s.reachability = r.AskKubelet(node, s.reliesOnFencing())
		s.running = evidence.Find(pods, func(pod *corev1.Pod) bool { return pod.UID == r.pod.UID })
	}
	if s.alive {
		s.log = r.KubeletLog(node)
	}
	if log, ok := s.log.Get(); ok {
		s.teardowns = append(s.teardowns, teardown{"the kubelet's log", kubeletlog.ReadTeardown(log, r.pod)})
	}
	if s.captured {
		s.capture = r.Capture(node)
	}
	if c, ok := s.capture.Get(); ok {
		s.teardowns = append(s.teardowns, teardown{"the kubelet's log in the capture", kubeletlog.ReadTeardown(kubeletlog.FromCapture(c.KubeletLog, s.now), r.pod)})
	}
	left := nodeChecks{s.evaluate(noProcesses), s.evaluate(noSandbox), s.evaluate(noMounts)}
	if s.alive && r.confirmed(NodeFenced) {
		left.processes.Evidence = append(left.processes.Evidence, s.description+", so the node is not fenced")
	}
	return left
}

// unreadSource names a source that could object, was not read, and has no stronger one in its
// place. A kubelet that replies that it does not serve something has nothing there to hide.
func (s *nodeState) unreadSource() (report.Check, bool) {
	if s.events.Unknown() {
		return blocked(report.CheckUnknown, "Run this command as a user who is allowed to list events.", "the pod's Events could not be read (%s), so its teardown may be failing", s.events.Why), true
	}
	// A capture sees for itself what the kubelet could only tell of.
	if s.captured {
		return s.captureProblem()
	}
	node := s.pod.Spec.NodeName
	if !s.alive {
		if !s.registered || s.reachability != evidence.NotReached {
			return report.Check{}, false
		}
		needs := "Try again. " + s.adviceIfOff()
		if s.running.Why == evidence.Forbidden {
			needs = "Run this command as a user who is allowed to get nodes/proxy."
		}
		return blocked(report.CheckUnknown, needs, "%s, and podcause could not check whether its kubelet is up (%s)", s.description, s.running.Why), true
	}
	// With nothing to unmount, the kubelet has already told the API all that it knows. That
	// does for a kubelet that is out of reach, and not for one that replies with an error.
	toldAll := s.kubeletReportedEnd() && len(s.mounted()) == 0
	lacks := func(reachability evidence.Reachability) bool {
		return reachability == evidence.Replied || reachability != evidence.NotServed && !toldAll
	}
	askAgain := func(why string) string {
		if why == evidence.Forbidden {
			return "Run this command as a user who is allowed to get nodes/proxy, or inspect the node with --deep or --node-exec."
		}
		return "Try again, or inspect the node with --deep or --node-exec."
	}
	switch {
	case s.running.Unknown() && lacks(s.reachability):
		return blocked(report.CheckUnknown, askAgain(s.running.Why), "the kubelet on %s did not list its running pods (%s)", node, s.running.Why), true
	case s.log.Unknown() && lacks(s.KubeletLogReachability(node)):
		return blocked(report.CheckUnknown, askAgain(s.log.Why), "the kubelet's log could not be read (%s), so the pod's teardown may be failing", s.log.Why), true
	}
	return report.Check{}, false
}

// heartbeat is what the Node and its Lease say of the kubelet.
type heartbeat struct {
	// alive is set while the kubelet talks to the API server, and description says so or not in words.
	alive       bool
	description string
	// validFor is how long a sign of life counts.
	validFor time.Duration
	// readyFor is how long the Node has been Ready.
	readyFor time.Duration
	// registered is set when the Node exists.
	registered, outOfService bool
}

// readHeartbeat returns a check when it is not known whether the kubelet is at work.
func (r *evaluation) readHeartbeat() (heartbeat, *report.Check) {
	name := r.pod.Spec.NodeName
	nodeFact, leaseFact := evidence.Nodes.Get(r.Reader, "", name), evidence.Leases.Get(r.Reader, corev1.NamespaceNodeLease, name)
	const ask = "Run this command as a user who is allowed to get nodes, and to get leases in kube-node-lease."
	switch {
	case nodeFact.Unknown():
		return heartbeat{}, new(blocked(report.CheckUnknown, ask, "node %s could not be read (%s), so it may still be running", name, nodeFact.Why))
	case leaseFact.Unknown():
		return heartbeat{}, new(blocked(report.CheckUnknown, ask, "the Lease of %s could not be read (%s), so the node may still be running", name, leaseFact.Why))
	}
	node, registered := nodeFact.Get()
	h := heartbeat{registered: registered, validFor: 40 * time.Second}
	h.outOfService = registered && slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
	ready := podstate.NodeReady(node)
	reports := registered && ready.Status != corev1.ConditionUnknown
	if ready.Status == corev1.ConditionTrue && !ready.LastTransitionTime.IsZero() {
		h.readyFor = r.now.Sub(ready.LastTransitionTime.Time)
	}
	lease, leased := leaseFact.Get()
	if !leased || lease.Spec.RenewTime == nil {
		switch h.alive = reports; {
		case reports:
			h.description = name + " reports its status"
		case registered:
			h.description = name + " has no Lease, and has stopped reporting its status"
		default:
			h.description = fmt.Sprintf("node %s and its Lease were deleted, which does not power off the machine", name)
		}
		return h, nil
	}
	if d := lease.Spec.LeaseDurationSeconds; d != nil {
		h.validFor = time.Duration(*d) * time.Second
	}
	age := r.now.Sub(lease.Spec.RenewTime.Time)
	switch h.alive = age <= h.validFor; {
	case h.alive:
		h.description = fmt.Sprintf("%s renewed its Lease %s ago", name, phrase.Duration(age))
	// The node's own clock dates its Lease, and may be slow. The node controller goes by changes.
	case reports:
		return h, new(blocked(report.CheckUnknown, "Wait until the node's Ready condition is Unknown.",
			"the Lease of %s is dated %s ago, but the node controller has not marked the node as unreachable", name, phrase.Duration(age)))
	default:
		h.description = fmt.Sprintf("%s last renewed its Lease %s ago", name, phrase.Duration(age))
	}
	return h, nil
}
