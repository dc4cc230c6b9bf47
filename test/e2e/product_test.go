//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

// user runs the product with one kubeconfig.
type user struct {
	t          *testing.T
	kubeconfig string
}

type result struct {
	stdout, stderr string
	exit           int
}

func (u user) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, binary, args...)
	// The lab's script, which --node-exec runs, needs the sbin folders.
	cmd.Env = []string{"KUBECONFIG=" + u.kubeconfig, "HOME=" + lab.work, "PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	return cmd
}

func (u user) run(args ...string) result {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), 90*time.Second)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := u.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		u.t.Fatalf("podcause %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// exits runs the product and checks its exit code.
func (u user) exits(code int, args ...string) result {
	u.t.Helper()
	got := u.run(args...)
	if got.exit != code {
		u.t.Fatalf("podcause %s: exit %d, want %d\n%s%s", strings.Join(args, " "), got.exit, code, got.stdout, got.stderr)
	}
	return got
}

// diagnose returns the JSON report of a moment at which the crash loops could be read.
func (u user) diagnose(args ...string) *report.Report {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), 2*time.Minute)
	defer cancel()
	var r *report.Report
	// When the wait runs out, the caller's own checks say what is wrong.
	_ = poll(ctx, func() error {
		if r = u.diagnoseOnce(args...); !slices.Contains(args, "-f") && betweenRuns(r) {
			return errors.New("a crash loop is between two runs")
		}
		return nil
	})
	return r
}

// betweenRuns reports whether the kubelet had no last run or no log to show for a
// container. That is so for a moment at each restart, and longer on a busy machine.
func betweenRuns(r *report.Report) bool {
	for _, in := range r.Incidents {
		for _, a := range in.Affected {
			if a.Restarts != nil && a.Restarts.Count > 0 && len(a.Restarts.Runs) == 0 {
				return true
			}
		}
		if slices.ContainsFunc(in.Evidence, func(e report.Evidence) bool { return strings.Contains(e.Text, "the kubelet no longer has it") }) {
			return true
		}
	}
	return slices.ContainsFunc(r.Gaps, func(gap report.Gap) bool { return strings.HasPrefix(gap.What, "logs") && gap.Why == evidence.TimedOut })
}

// diagnoseOnce returns the JSON report, and checks that the exit code agrees with it.
func (u user) diagnoseOnce(args ...string) *report.Report {
	u.t.Helper()
	got := u.run(append(args, "-o", "json")...)
	var r report.Report
	if err := json.Unmarshal([]byte(got.stdout), &r); err != nil {
		u.t.Fatalf("podcause %s: exit %d and no report: %v\n%s", strings.Join(args, " "), got.exit, err, got.stderr)
	}
	if r.Incidents == nil || r.Gaps == nil {
		u.t.Error("incidents and gaps must be arrays, never null")
	}
	want := 0
	if r.HasProblems() {
		want = 1
	} else if !r.Complete {
		want = 4
	}
	if got.exit != want {
		u.t.Errorf("podcause %s: exit %d, and its report calls for %d", strings.Join(args, " "), got.exit, want)
	}
	return &r
}

func snapshotPath(t *testing.T) string { return filepath.Join(t.TempDir(), "snapshot.json") }

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func failOn(t *testing.T, problems []string) {
	t.Helper()
	for _, p := range problems {
		t.Error(p)
	}
}
