//go:build e2e

package e2e

import (
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// A labTest is selected when every fault that it needs is.
type labTest struct {
	run   func(*testing.T)
	needs string
}

// allFaults is the need of a test that runs only when E2E_FAULTS is not set.
const allFaults = "*"

// phases is the whole suite, in the order in which it runs.
var phases = []struct {
	name     string
	selected func() bool
	tests    []labTest
}{
	{"setup", func() bool { return true }, []labTest{{testNodesResolveOnLoopback, ""}}},
	{"access", withFaults, []labTest{
		{testDefaultRunOnlyReads, "term admission"},
		{testUserOfOneNamespace, "crash term"},
		{testRefusedCredentials, ""},
		{testExecCredentialPlugin, "crash"},
	}},
	{"diagnose", withFaults, []labTest{
		{testFaults, ""},
		{testWholeCluster, allFaults},
		{testDeepAdmission, ""},
		{testShutdownIsDescribed, "grace"},
		{testChainIsOneIncident, "chain"},
		{testCycleIsOneIncident, "cycle"},
		{testVictimLeadsToItsCulprit, "crash"},
		{testTargets, "owners term crash"},
		{testTargetsWithoutFailingPods, "leftovers claims refused healthy"},
		{testNodeTargetSpansNamespaces, "drain pressure"},
		{testExitCodes, "crash healthy"},
		{testMistypedPod, "healthy"},
	}},
	{"capture", withFaults, []labTest{
		{testCaptureByPod, ""},
		{testCaptureByExec, ""},
		{testCaptureByHand, "term fuse"},
		{testDeepWithoutValue, "term"},
		{testGhostContainer, "ghost"},
		{testStatsAreNeverAsked, "term"},
		{testCommandLineCredentialsStayOut, "holders"},
		{testInterruptRemovesThePod, "term"},
		{testPodThatCannotRunLeavesAGap, "term"},
	}},
	{"output", withFaults, []labTest{
		{testDemo, "crash term"},
		{testReplayPrintsTheSameBytes, "crash term"},
		{testSecretsStayOut, "secrets"},
		{testTextIsShortAndNarrow, "crash term"},
		{testFilesAgreeWithTheCluster, "crash term"},
		{testMCP, "crash term"},
	}},
	{"watch", withFaults, []labTest{{testDeployed, "crash term"}, {testSlowAlerts, ""}}},
	{"release", withFaults, []labTest{
		{testRoles, "crash term kubelet-writes finalizers"},
		{testReleaseRefusesWhatIsNotSafe, "term cni"},
		{testReleaseWrites, "term"},
	}},
	// This powers node2 off.
	{"fence", destructive, []labTest{{testReleaseAfterFencing, "term"}}},
	{"apply-fixes", destructive, []labTest{{testApplyNodeFixes, ""}, {testApplyDeploymentFixes, "mendable"}}},
	// A kubelet retries up to two minutes apart, so the outages run while the fixes take effect.
	{"outages", destructive, []labTest{{testOutages, ""}}},
	{"check-fixes", destructive, []labTest{{testFixedPodsAreGone, ""}, {testFixedDeploymentsAreReady, "mendable"}}},
	{"empty-lab", emptyLab, []labTest{{testReleaseOnEmptyLab, ""}}},
}

func withFaults() bool { return !emptyLab() }

// destructive selects the phases that end or change faults, unless the lab is to be used again.
func destructive() bool { return withFaults() && (!keepsLab() || os.Getenv("E2E_DESTRUCTIVE") != "") }

func TestLab(t *testing.T) {
	leftOut := func(fault string) bool { return os.Getenv("E2E_FAULTS") != "" && findFault(fault) < 0 }
	for _, phase := range phases {
		if !phase.selected() {
			continue
		}
		t.Run(phase.name, func(t *testing.T) {
			for _, test := range phase.tests {
				if !slices.ContainsFunc(strings.Fields(test.needs), leftOut) {
					_, name, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(test.run).Pointer()).Name(), "e2e.test")
					t.Run(name, test.run)
				}
			}
		})
	}
}
