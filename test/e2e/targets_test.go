//go:build e2e

package e2e

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/podcause/podcause/test/expect"
)

func testTargets(t *testing.T) {
	for _, c := range []struct {
		fault, args string
		// pods has a pattern for each pod that must be reported, in order of name.
		pods string
	}{
		{"owners", "deployment/deploy", "deploy-* deploy-*"},
		{"owners", "rs/rs", "rs-*"},
		{"owners", "rc/rc", "rc-*"},
		{"owners", "sts/sts", "sts-0"},
		{"owners", "ds/ds", "ds-*"},
		{"owners", "job/once", "once-*"},
		{"owners", "cj/nightly", "nightly-*"},
		{"owners", "wg/gadget", "gadget-0"},
		{"owners", "widgets.example.com/gadget", "gadget-0"},
		{"owners", "sts-0 pod/gadget-0 deploy/deploy", "deploy-* deploy-* gadget-0 sts-0"},
		{"owners", "-l app=rc", "rc-*"},
		{"term", "deploy/t10", "t10-*"},
		{"term", "node/node2", "t11-0"},
		{"crash", "ok1", ""},
	} {
		t.Run(c.args, func(t *testing.T) {
			want := requireFaults(t, c.fault)
			r := admin(t).diagnose(append(strings.Fields(c.args), "-n", c.fault)...)
			failOn(t, want.CheckReported(r))
			var got []string
			for _, a := range expect.Entries(r) {
				if a.Kind == "Pod" {
					got = append(got, a.Name)
				}
			}
			slices.Sort(got)
			if !slices.EqualFunc(strings.Fields(c.pods), got, func(pattern, name string) bool {
				ok, _ := path.Match(pattern, name)
				return ok
			}) {
				t.Errorf("reported %v, want [%s]", got, c.pods)
			}
		})
	}
}

func testNodeTargetSpansNamespaces(t *testing.T) {
	want := requireFaults(t, "drain", "pressure")
	failOn(t, want.Check(admin(t).diagnose("node/node3")))
}

func testVictimLeadsToItsCulprit(t *testing.T) {
	want := requireFaults(t, "crash")
	r := admin(t).diagnose("-n", "crash", "c10")
	failOn(t, want.CheckReported(r))
	if len(r.Incidents) != 1 || r.Incidents[0].Culprit.Name != "c11" {
		t.Errorf("want one incident, with culprit c11; got %+v", r.Incidents)
	}
}

func testExitCodes(t *testing.T) {
	requireFaults(t, "crash", "healthy")
	admin(t).exits(0, "-n", "healthy")
	admin(t).exits(1, "-n", "crash", "c01")
	admin(t).exits(2, "-n", "crash", "deployment/absent")
	viewer(t, "healthy").exits(4, "-A")
}

func testMistypedPod(t *testing.T) {
	requireFaults(t, "healthy")
	got := admin(t).exits(2, "-n", "healthy", "slow-strater")
	if got.stdout != "" || !strings.Contains(got.stderr, "slow-starter") {
		t.Errorf("want the nearest name, on stderr alone; got %+v", got)
	}
}
