//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

// lessSpecific lists, beside undetermined, what a cause may become when less is seen.
var lessSpecific = map[report.Cause][]report.Cause{
	"finalizer-controller-down": {"finalizer-pending"},
	"finalizer-orphaned":        {"finalizer-pending"},
	"webhook-unreachable":       {"finalizer-pending"},
	"admission-denied":          {"finalizer-pending"},
	"node-unreachable":          {"kill-failing"},
	"dependency-down":           {"app-error"},
}

func causesOfPods(r *report.Report) map[string]report.Cause {
	causes := map[string]report.Cause{}
	for _, in := range r.Incidents {
		for _, a := range in.Affected {
			if a.Kind == "Pod" {
				causes[a.Name] = a.Cause
			}
		}
	}
	return causes
}

func testFilesAgreeWithTheCluster(t *testing.T) {
	for _, namespace := range []string{"crash", "term"} {
		t.Run(namespace, func(t *testing.T) {
			fault := requireFaults(t, namespace)
			s, dir := envIn(t, namespace), t.TempDir()
			for file, args := range map[string][]string{
				"pods.yaml":    {"get", "pods", "-o", "yaml"},
				"describe.txt": {"describe", "pods"},
				"dump.txt":     {"cluster-info", "dump", "--namespaces", namespace},
			} {
				must(t, os.WriteFile(filepath.Join(dir, file), []byte(s.kubectl(args...)), 0o600))
			}
			s.kubectl("cluster-info", "dump", "--namespaces", namespace, "--output-directory", filepath.Join(dir, "dump"))
			must(t, s.err)
			for _, file := range []string{"pods.yaml", "describe.txt", "dump.txt", "dump"} {
				got, named := causesOfPods(admin(t).diagnose("-f", filepath.Join(dir, file))), 0
				for pod, cause := range got {
					// The written expectation is the live run's cause, which testFaults holds it to.
					i := slices.IndexFunc(fault.Wants, func(w expect.Want) bool {
						matches, _ := filepath.Match(w.Object, namespace+"/pod/"+pod)
						return matches
					})
					switch {
					case i < 0:
						t.Errorf("%s: the healthy pod %s is called %s", file, pod, cause)
					case slices.Contains(fault.Wants[i].Causes, cause):
						named++
					case cause != "undetermined" && !slices.Contains(lessSpecific[fault.Wants[i].Causes[0]], cause):
						t.Errorf("%s: %s is called %s, and is %s", file, pod, cause, fault.Wants[i].Causes[0])
					}
				}
				broken := slices.DeleteFunc(slices.Clone(fault.Wants), func(w expect.Want) bool { return filepath.Base(filepath.Dir(w.Object)) != "pod" })
				if len(got) != len(broken) || named < 2 {
					t.Errorf("%s: %d of %d broken pods are reported, %d with their own cause: %v", file, len(got), len(broken), named, got)
				}
			}
		})
	}
}
