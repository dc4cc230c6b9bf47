// Package stuck holds the causes of a pod, PVC or namespace that is stuck in Terminating.
// Each cause has a file named after its ID, and a fixture of that name in testdata.
package stuck

import (
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

// All lists the causes. When several fit one subject, the first one wins, except
// that a possible finding loses to any likely or confirmed one.
var All = []*rule.Cause{
	nodeUnreachable,
	claimInUse,
	apiserviceUnavailable,
	namespaceContentRemains,
	finalizerControllerDown,
	cgroupFrozen,
	signalDenied,
	filesystemHung,
	runtimeHung,
	processUninterruptible,
	networkTeardownFailing,
	deviceReleaseStuck,
	csiDriverMissing,
	volumeBusy,
	volumeStrayMount,
	webhookUnreachable,
	admissionDenied,
	admissionMutates,
	nodeGone,
	prestopStuck,
	sigtermIgnored,
	withinGrace,
	finalizerOrphaned,
	finalizerPending,
	killFailing,
	volumeTeardownStuck,
	waitingForDependents,
	evictionBlocked,
	ghostContainer,
}

// kubeletCauses are those that assume a working kubelet.
var kubeletCauses = []report.Cause{
	"within-grace", "prestop-stuck", "sigterm-ignored", "kill-failing", "network-teardown-failing", "volume-teardown-stuck",
}

// stageCauses are those that only name the stage of a deletion. A denied request explains why it is there.
var stageCauses = []report.Cause{"within-grace", "kill-failing", "volume-teardown-stuck", "finalizer-pending"}

// nodeCauses name a stage, for which evidence from the node can give the exact cause.
var nodeCauses = []report.Cause{"kill-failing", "volume-teardown-stuck"}
