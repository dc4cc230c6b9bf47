package stuck

import "github.com/podcause/podcause/report"

// kubeletCauses are those that assume a working kubelet.
var kubeletCauses = []report.Cause{
	"within-grace", "prestop-stuck", "sigterm-ignored", "kill-failing", "network-teardown-failing", "volume-teardown-stuck",
}

// stageCauses are those that only name the stage of a deletion. A denied request explains why it is there.
var stageCauses = []report.Cause{"within-grace", "kill-failing", "volume-teardown-stuck", "finalizer-pending"}

// nodeCauses name a stage, for which evidence from the node can give the exact cause.
var nodeCauses = []report.Cause{"kill-failing", "volume-teardown-stuck"}
