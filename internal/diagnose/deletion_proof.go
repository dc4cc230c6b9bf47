package diagnose

import (
	"slices"

	"github.com/podcause/podcause/report"
)

// captureCauses are those that only a node capture confirms. Each outranks another
// on what the capture holds, so a part that is missing could change the cause.
var captureCauses = []report.Cause{
	"cgroup-frozen", "signal-denied", "filesystem-hung", "runtime-hung", "process-uninterruptible",
	"volume-busy", "volume-stray-mount", "prestop-stuck", "sigterm-ignored",
}

// rivalsRuledOut reports whether what any confirmed cause of a pod's deletion takes for granted was seen.
func (p *Pass) rivalsRuledOut(cause report.Cause) bool {
	if p.stage == report.Finalizers || cause == "node-unreachable" || cause == "node-gone" {
		return true
	}
	// A node stays Ready for most of a minute after its kubelet has gone, and for good if the node controller is down.
	if node := p.nodeOf(p.pod); node.lost() || !node.lease.known {
		return false
	}
	if !slices.Contains(captureCauses, cause) {
		return true
	}
	s, ok := p.captureOf(p.pod.Spec.NodeName)
	if !ok || !s.whole() || p.now.Sub(s.Taken) > staleEvent {
		return false
	}
	// A FUSE mount whose connection was not read may be the one that hangs.
	unreadFuse := !s.FuseSeen && slices.ContainsFunc(s.mountsOf(p.uid()), func(m podMount) bool { return isFuse(m.Mount) })
	return p.stage != report.Volumes || !unreadFuse
}
