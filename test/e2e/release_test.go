//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podcause/podcause/report"
)

// release returns the JSON result of a release that ends with that exit code.
func (u user) release(code int, args ...string) *report.Release {
	u.t.Helper()
	got := u.exits(code, append([]string{"release", "-o", "json"}, args...)...)
	var r report.Release
	if err := json.Unmarshal([]byte(got.stdout), &r); err != nil {
		u.t.Fatalf("release %s: no result: %v\n%s", strings.Join(args, " "), err, got.stderr)
	}
	return &r
}

func resultOf(r *report.Release, check string) report.CheckResult {
	if i := slices.IndexFunc(r.Checks, func(c report.Check) bool { return c.Name == check }); i >= 0 {
		return r.Checks[i].Result
	}
	return ""
}

// deletionOf is all that a release could change of a pod.
func deletionOf(t *testing.T, s *faultEnv, pod string) string {
	t.Helper()
	state := s.kubectl("get", "pod", pod, "-o", "jsonpath={.metadata.uid} {.metadata.deletionTimestamp} {.metadata.deletionGracePeriodSeconds} {.metadata.finalizers}")
	must(t, s.err)
	return state
}

func checkOnlyRead(t *testing.T, username string) {
	t.Helper()
	events := auditLog(t, username)
	if len(events) == 0 {
		t.Error("the audit log has no request of the run")
	}
	for _, e := range events {
		if e.Verb != "get" && e.Verb != "list" {
			t.Errorf("a refused release sent %s %s", e.Verb, e.RequestURI)
		}
	}
}

func testReleaseRefusesWhatIsNotSafe(t *testing.T) {
	requireFaults(t, "term", "cni")
	term := envIn(t, "term")
	t04, t05 := term.podOf("job-name=t04"), term.podOf("job-name=t05")
	must(t, term.err)
	const jobTracking = "--finalizer=batch.kubernetes.io/job-tracking --confirm=cleanup-done"
	name := "releaser-" + time.Now().Format("150405.000")
	credentials := clientCertificate(certificate(t, name, time.Hour, "system:masters"))

	t.Run("each", func(t *testing.T) {
		for _, c := range []struct {
			namespace, pod, flags, check string
			result                       report.CheckResult
			says                         string
		}{
			{"term", "t01", "", "overdue", report.CheckFailed, "overdue"},
			{"term", "t06", "", "node-clear", report.CheckFailed, "node-clear"},
			{"term", "t06", captureByExec[0], "node-clear", report.CheckFailed, "node-clear"},
			{"term", "t08", "", "node-clear", report.CheckFailed, "node-clear"},
			{"term", "t08", "--confirm=node-fenced", "no-stale-writer", report.CheckFailed, "node-clear"},
			{"term", "t09", "", "node-clear", report.CheckFailed, "node-clear"},
			{"cni", "unplugged", "", "node-clear", report.CheckFailed, "node-clear"},
			{"term", "t11-0", "", "no-twin", report.CheckUnknown, "no-twin"},
			{"term", "t03", "", "overdue", report.CheckPassed, "--finalizer"},
			{"term", "t03", "--finalizer=backup.example.com/snapshot", "cleanup", report.CheckUnknown, "cleanup"},
			{"term", t04, jobTracking, "cleanup", report.CheckPassed, "webhook-unreachable"},
			{"term", t05, jobTracking, "cleanup", report.CheckPassed, "admission-denied"},
			// The partitioned node's writer still runs, and a capture overrides --confirm.
			{"term", "t11-0", "--confirm=node-fenced " + captureByExec[0], "no-twin", report.CheckFailed, "no-twin"},
		} {
			t.Run(c.pod[:3]+" "+c.flags, func(t *testing.T) {
				t.Parallel()
				s, backups := envIn(t, c.namespace), filepath.Join(t.TempDir(), "backups")
				before := deletionOf(t, s, c.pod)
				args := []string{c.pod, "--yes", "--backup-dir", backups}
				for flag := range strings.SplitSeq(c.flags, "--") {
					if flag != "" {
						args = append(args, "--"+strings.TrimSpace(flag))
					}
				}
				r := login(t, c.namespace, credentials).release(3, args...)
				if r.Outcome != report.Refused || resultOf(r, c.check) != c.result || !strings.Contains(r.Summary, c.says) {
					t.Errorf("want %s %s, and a refusal that says %q; got %+v", c.check, c.result, c.says, r)
				}
				if after := deletionOf(t, s, c.pod); after != before {
					t.Errorf("the pod changed from %s to %s", before, after)
				}
				if _, err := os.Stat(backups); err == nil {
					t.Error("a refusal made a backup")
				}
			})
		}
	})
	checkOnlyRead(t, name)
}
