// Package crash holds the causes of a pod that crashes, does not start or does not get ready.
// Each cause has a file named after its ID, and a fixture of that name in testdata.
package crash

import "github.com/podcause/podcause/internal/rule"

// All lists the causes. When several fit one subject, the first one wins, except
// that a merely possible finding yields to any firmer one.
var All = []*rule.Cause{
	evicted,
	podsNotCreated,
	unschedulable,
	notScheduled,
	imagePullFailed,
	memoryLimitInvalid,
	configMissing,
	runAsNonRoot,
	mountFailed,
	sandboxFailing,
	oomKilled,
	poststartFailed,
	probeMisconfigured,
	dependencyWrongPort,
	dependencyDown,
	networkPolicyBlocks,
	probeFailing,
	probeTooEarly,
	commandNotExecutable,
	commandNotFound,
	wrongArchitecture,
	libraryMissing,
	serviceLinkCollision,
	badArguments,
	envMissing,
	configInvalid,
	heapExhausted,
	readOnlyFilesystem,
	permissionDenied,
	diskFull,
	nodeLimitReached,
	portInUse,
	dnsFailure,
	tlsFailure,
	credentialsRejected,
	rbacDenied,
	neverReady,
	appError,
	exitsCleanly,
	starting,
}
