//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/podcause/podcause/test/expect"
)

func testChainIsOneIncident(t *testing.T) {
	for _, target := range []string{"-n chain", "-n chain deployment/web"} {
		t.Run(target, func(t *testing.T) {
			want := requireFaults(t, "chain")
			r := admin(t).diagnose(strings.Fields(target)...)
			failOn(t, want.Check(r))
			if len(r.Incidents) != 1 || expect.Key(r.Incidents[0].Affected[0].Ref) != "chain-data/pod/redis-0" {
				t.Errorf("want one incident, which starts at redis-0; got %+v", r.Incidents)
			}
		})
	}
}

func testCycleIsOneIncident(t *testing.T) {
	for _, target := range []string{"", "deployment/accounts", "deployment/sessions"} {
		t.Run(target, func(t *testing.T) {
			want := requireFaults(t, "cycle")
			r := admin(t).diagnose(append(strings.Fields(target), "-n", "cycle")...)
			failOn(t, want.Check(r))
			if len(r.Incidents) != 1 {
				t.Errorf("want one incident, got %+v", r.Incidents)
			}
		})
	}
}

func testTargetsWithoutFailingPods(t *testing.T) {
	for _, c := range []struct {
		fault, args string
		// objects is all that must be reported, in order of name.
		objects string
	}{
		{"leftovers", "namespace/leftovers", "leftovers/bucket/receipts leftovers/namespace/leftovers"},
		{"claims", "ns/claims", "claims/persistentvolumeclaim/exports claims/persistentvolumeclaim/retired"},
		{"claims", "-n claims pvc/exports", "claims/persistentvolumeclaim/exports"},
		{"claims", "-n claims pvc/imports", ""},
		{"refused", "-n refused deployment/over-quota", "refused/deployment/over-quota"},
		{"refused", "-n refused deployment/parked", ""},
		{"healthy", "namespace/healthy", ""},
	} {
		t.Run(c.args, func(t *testing.T) {
			want := requireFaults(t, c.fault)
			r := admin(t).diagnose(strings.Fields(c.args)...)
			failOn(t, want.CheckReported(r))
			var got []string
			for _, a := range expect.Entries(r) {
				got = append(got, expect.Key(a.Ref))
			}
			slices.Sort(got)
			if !slices.Equal(got, strings.Fields(c.objects)) {
				t.Errorf("reported %v, want [%s]", got, c.objects)
			}
		})
	}
}
