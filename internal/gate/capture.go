package gate

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// inCapture words what a capture lacks. By the time that a proof asks, the capture
// is known to be whole and of this node, and to hold nothing that objects.
func (s *nodeState) inCapture(lacks string) (string, bool) {
	return fmt.Sprintf("a capture of %s shows %s of the pod", s.pod.Spec.NodeName, lacks), s.captured
}

// captureProblem says why what the capture lacks may still be on the node.
func (s *nodeState) captureProblem() (report.Check, bool) {
	node, needs := s.pod.Spec.NodeName, "Fix the node capture, or run this command without --deep and --node-exec."
	if !s.alive {
		needs = "If the machine is powered off, run this command without --node-exec and with --confirm node-fenced."
	}
	switch c, ok := s.capture.Get(); {
	case !ok:
		return blocked(report.CheckUnknown, needs, "the capture of %s failed: %s", node, s.capture.Why), true
	case len(c.Problems) > 0:
		return blocked(report.CheckUnknown, needs, "the capture of %s is incomplete: %s", node, c.Problems[0]), true
	case !s.isOfNode(c):
		return blocked(report.CheckUnknown, needs, "the capture comes from host %s, and nothing shows that this host is node %s", c.Hostname, node), true
	}
	return report.Check{}, false
}

// isOfNode guards against a --node-exec command that reaches the wrong machine,
// where nothing of the pod would be found either. Host names repeat across
// clusters, so one counts only for a node that has no other pod to know it by.
func (r *evaluation) isOfNode(c *capture.Capture) bool {
	uids := c.PodUIDs()
	holds := func(pod *corev1.Pod) bool { return uids[string(pod.UID)] }
	// The capture's own pod ran where the API server put it.
	if holds(r.pod) || !r.ReachesLostNodes {
		return true
	}
	name := r.pod.Spec.NodeName
	neighbours := evidence.Pods.Select(r.Reader, "", evidence.OnNode(name))
	return slices.ContainsFunc(evidence.Seen(neighbours), holds) ||
		evidence.Find(neighbours, podstate.Ready).Absent() && strings.EqualFold(c.Hostname, name)
}
