// Package stuck holds the causes of a pod, PVC or namespace that is stuck in Terminating.
// Each cause has a file named after its ID, and a fixture of that name in testdata.
package stuck

import "github.com/podcause/podcause/internal/rule"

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
