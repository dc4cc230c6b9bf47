package gate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
)

// surveyCapture goes by the node's own process and mount tables.
func (r *review) surveyCapture() remains {
	node, uid := r.pod.Spec.NodeName, string(r.pod.UID)
	found := r.Capture(node)
	const retry = "Mend the capture, or run this without one."
	if !found.Present() || found.Value == nil {
		return remains{processes: blocked(Unknown, retry, "the capture of %s failed: %s", node, found.Why)}
	}
	c := found.Value
	left := remains{processes: passed("a capture of %s shows no process of it", node), rest: passed("and no mount")}
	switch {
	case len(c.Problems) > 0:
		left.processes = blocked(Unknown, retry, "the capture of %s is not whole: %s", node, c.Problems[0])
	case !r.isOfNode(c):
		left.processes = blocked(Unknown, retry, "the capture is of host %s, which is not seen to be node %s", c.Hostname, node)
	}
	if i := slices.IndexFunc(c.Processes, func(p *capture.Process) bool { return p.PodUID == uid }); i >= 0 {
		left.processes = blocked(Failed, mendIt, "its PID %d (%s) is still on %s, in state %c", c.Processes[i].PID, c.Processes[i].Name, node, c.Processes[i].State)
	}
	if i := slices.IndexFunc(c.Mounts, func(m capture.Mount) bool { return strings.Contains(m.Point, "/pods/"+uid+"/") }); i >= 0 {
		left.rest = blocked(Failed, mendIt, "%s is still mounted on %s", c.Mounts[i].Point, node)
	}
	return left
}

// isOfNode guards against a --node-exec command that reaches the wrong machine,
// where nothing of the pod would be found either. Host names repeat across
// clusters, so one counts only for a node that has no other pod to know it by.
func (r *review) isOfNode(c *capture.Capture) bool {
	holds := func(pod *corev1.Pod) bool {
		_, logged := c.Pods[string(pod.UID)]
		return logged || slices.ContainsFunc(c.Processes, func(p *capture.Process) bool { return p.PodUID == string(pod.UID) })
	}
	// The capture's own pod ran where the API server put it.
	if holds(r.pod) || !r.ReachesLostNodes {
		return true
	}
	name := r.pod.Spec.NodeName
	neighbours := evidence.Pods.Select(r.Reader, "", evidence.OnNode(name))
	return slices.ContainsFunc(neighbours.Value, holds) ||
		neighbours.Present() && !slices.ContainsFunc(neighbours.Value, podstate.Ready) && strings.EqualFold(c.Hostname, name)
}
