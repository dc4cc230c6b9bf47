package stuck

import "github.com/podcause/podcause/report"

// kubeletCauses are those that take a working kubelet for granted.
var kubeletCauses = []report.Cause{
	"within-grace", "prestop-stuck", "sigterm-ignored", "kill-failing", "network-teardown-failing", "volume-teardown-stuck",
}

// stageCauses are those that only say where a deletion stands, which a refused write explains.
var stageCauses = []report.Cause{"within-grace", "kill-failing", "volume-teardown-stuck", "finalizer-pending"}

// nodeCauses are the stages that node evidence sharpens.
var nodeCauses = []report.Cause{"kill-failing", "volume-teardown-stuck"}
