//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

const rolledOut = "successfully rolled out"

// fixedDeployments are the Deployments whose fix has been applied.
var fixedDeployments []string

func testApplyDeploymentFixes(t *testing.T) {
	want := requireFaults(t, "mendable")
	r := admin(t).diagnose("-n", "mendable")
	for _, w := range want.Wants {
		// A Deployment's pods are NAME-*.
		name := strings.TrimSuffix(strings.TrimPrefix(w.Object, "mendable/pod/"), "-*")
		if t.Run(name, func(t *testing.T) { fixDeployment(t, name, stepFor(t, r, w)) }) {
			fixedDeployments = append(fixedDeployments, name)
		}
	}
}

func testFixedDeploymentsAreReady(t *testing.T) {
	for _, name := range fixedDeployments {
		t.Run(name, func(t *testing.T) {
			s := envIn(t, "mendable")
			s.await(rolledOut, "rollout", "status", "deployment/"+name, "--watch=false")
			must(t, s.err)
		})
	}
}

func stepFor(t *testing.T, r *report.Report, w expect.Want) report.Step {
	t.Helper()
	for incident, a := range expect.Entries(r) {
		if step, ok := w.StepToRun(incident); ok && w.Matches(a.Ref) {
			return step
		}
	}
	t.Fatalf("%s: no printed command has %q", w.Object, w.Run)
	return report.Step{}
}

func fixDeployment(t *testing.T, name string, step report.Step) {
	t.Helper()
	s, deployment := envIn(t, "mendable"), "deployment/"+name
	// It fails once the rollout is past its deadline, and then prints nothing.
	if status, _ := s.try("", "rollout", "status", deployment, "--watch=false"); strings.Contains(status, rolledOut) {
		t.Fatalf("%s was healthy before its fix", deployment)
	}
	before := s.field(deployment, ".metadata.generation")
	must(t, s.err)
	t.Log(step.Command)
	s.runStep(step)
	// A fix to a Role or a Service leaves the pod in a back-off of up to five minutes.
	if s.field(deployment, ".metadata.generation") == before {
		s.delete("-l", "app="+name)
	}
	must(t, s.err)
}
