//go:build e2e

// Tests run in the order of their files' names, and this one destroys the faults.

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

// byAdvice carries out the fixes that are advice in words, with no command.
var byAdvice = map[report.Cause]func(*scene){
	// The file holds the driver's pod.
	"csi-driver-missing":      (*scene).apply,
	"device-release-stuck":    (*scene).apply,
	"process-uninterruptible": thawDisk,
}

func TestFixesHeal(t *testing.T) {
	spoilsLab(t)
	// The kubelet's retries are up to two minutes apart, so every fix is applied before any is awaited.
	ctx, cancel := context.WithTimeout(t.Context(), 6*time.Minute)
	defer cancel()
	var patients []*report.Affected
	for _, f := range faults {
		if len(f.Node)+len(f.Ghosts) == 0 {
			continue
		}
		t.Run("fix "+f.Name, func(t *testing.T) {
			standing(t, f.Name)
			target := []string{"-n", f.Name}
			if len(f.Ghosts) > 0 {
				target = []string{"node/node5"}
			}
			r := admin(t).diagnose(with(byExec, target...)...)
			for _, w := range slices.Concat(f.Captured().Wants, f.Ghosts) {
				sharpened := slices.ContainsFunc(slices.Concat(f.Node, f.Ghosts), func(n expect.Want) bool { return n.Object == w.Object })
				// Inside its grace period nothing on the node holds a pod: the fix is to its program.
				if sharpened && w.Stage != string(report.Grace) {
					patients = append(patients, applyFix(t, stage(t, f), r, w))
				}
			}
		})
	}
	// The tests of the later files run during the wait.
	t.Parallel()
	for _, a := range patients {
		t.Run("gone "+a.Namespace+" "+a.Name, func(t *testing.T) {
			must(t, poll(ctx, func() error { return remains(ctx, a) }))
		})
	}
}

// applyFix runs the first command that the report prints for the wanted pod.
func applyFix(t *testing.T, s *scene, r *report.Report, w expect.Want) *report.Affected {
	t.Helper()
	for incident, a := range expect.Entries(r) {
		if !w.Matches(a.Ref) || !slices.Contains(w.Causes, a.Cause) {
			continue
		}
		i := slices.IndexFunc(incident.Fix, func(step report.Step) bool { return step.Command != "" })
		switch {
		case byAdvice[a.Cause] != nil:
			byAdvice[a.Cause](s)
		case i < 0:
			t.Fatalf("%s: no step of the fix has a command: %+v", w.Object, incident.Fix)
		case remains(s.ctx, a) == nil:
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

func (s *scene) runStep(step report.Step) {
	if step.Node != "" {
		s.lab("on", step.Node, "sh", "-c", step.Command)
		return
	}
	cmd := exec.CommandContext(s.ctx, "sh", "-c", step.Command)
	cmd.Env = []string{"KUBECONFIG=" + lab.kubeconfig, "HOME=" + lab.work, "PATH=" + lab.tools + ":/usr/bin:/bin"}
	_, s.err = output(cmd)
}

// remains is nil once the pod is out of the API and its node has no process of it.
func remains(ctx context.Context, a *report.Affected) error {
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
