//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

// manualFixes carries out the fixes that the report describes without a command.
var manualFixes = map[report.Cause]func(*faultEnv){
	// The file holds the driver's pod.
	"csi-driver-missing":      (*faultEnv).apply,
	"device-release-stuck":    (*faultEnv).apply,
	"process-uninterruptible": thawDisk,
}

// fixedPods are the pods whose fix has been applied.
var fixedPods []*report.Affected

func testApplyNodeFixes(t *testing.T) {
	for _, f := range faults {
		if len(f.Node)+len(f.Ghosts) == 0 {
			continue
		}
		t.Run(f.Name, func(t *testing.T) {
			requireFaults(t, f.Name)
			target := []string{"-n", f.Name}
			if len(f.Ghosts) > 0 {
				target = []string{"node/node5"}
			}
			r := admin(t).diagnose(concat(captureByExec, target...)...)
			for _, w := range slices.Concat(f.Captured().Wants, f.Ghosts) {
				needsNode := slices.ContainsFunc(slices.Concat(f.Node, f.Ghosts), func(n expect.Want) bool { return n.Object == w.Object })
				// Inside its grace period a pod is held by its own program, and not by the node.
				if needsNode && w.Stage != string(report.Grace) {
					fixedPods = append(fixedPods, applyFix(t, envFor(t, f), r, w))
				}
			}
		})
	}
}

func testFixedPodsAreGone(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 6*time.Minute)
	defer cancel()
	for _, a := range fixedPods {
		t.Run(a.Namespace+" "+a.Name, func(t *testing.T) {
			must(t, poll(ctx, func() error { return checkPodGone(ctx, a) }))
		})
	}
}

// applyFix runs the first command that the report prints for the wanted pod.
func applyFix(t *testing.T, s *faultEnv, r *report.Report, w expect.Want) *report.Affected {
	t.Helper()
	for incident, a := range expect.Entries(r) {
		if !w.Matches(a.Ref) || !slices.Contains(w.Causes, a.Cause) {
			continue
		}
		i := slices.IndexFunc(incident.Fix, func(step report.Step) bool { return step.Command != "" })
		switch {
		case manualFixes[a.Cause] != nil:
			manualFixes[a.Cause](s)
		case i < 0:
			t.Fatalf("%s: no step of the fix has a command: %+v", w.Object, incident.Fix)
		case checkPodGone(s.ctx, a) == nil:
			t.Fatalf("%s was gone before its fix", w.Object)
		default:
			t.Logf("%s: %s", a.Name, incident.Fix[i].Command)
			s.runStep(incident.Fix[i])
		}
		must(t, s.err)
		return a
	}
	t.Fatalf("%s: want %v, and the report has no such entry", w.Object, w.Causes)
	return nil
}

func (s *faultEnv) runStep(step report.Step) {
	if step.Node != "" {
		s.lab("on", step.Node, "sh", "-c", step.Command)
		return
	}
	cmd := exec.CommandContext(s.ctx, "sh", "-c", step.Command)
	cmd.Env = []string{"KUBECONFIG=" + lab.kubeconfig, "HOME=" + lab.work, "PATH=" + lab.tools + ":/usr/bin:/bin"}
	_, s.err = output(cmd)
}

// checkPodGone is nil once the pod is out of the API and its node has no process of it.
func checkPodGone(ctx context.Context, a *report.Affected) error {
	pods, err := listPods(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(pods, func(p corev1.Pod) bool { return string(p.UID) == a.UID }) {
		return fmt.Errorf("%s is still in the API", a.Name)
	}
	processes, err := output(exec.CommandContext(ctx, "./lab", "on", a.Node, "sh", "-c", "grep -ls pod"+a.UID+" /proc/[0-9]*/cgroup; true"))
	if err == nil && processes != "" {
		return fmt.Errorf("%s still has processes on %s: %s", a.Name, a.Node, processes)
	}
	return err
}
