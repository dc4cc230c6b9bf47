//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/report"
)

func capturePods(ctx context.Context) ([]corev1.Pod, error) {
	pods, err := listPods(ctx)
	return slices.DeleteFunc(pods, func(p corev1.Pod) bool { return !strings.HasPrefix(p.Name, "podcause-node-") }), err
}

// checkNoCapturePod fails unless the product has deleted its pods by now, and they then go.
func checkNoCapturePod(t *testing.T) {
	t.Helper()
	ctx := envIn(t, "default").ctx
	must(t, poll(ctx, func() error {
		pods, err := capturePods(ctx)
		for _, pod := range pods {
			if pod.DeletionTimestamp == nil {
				t.Fatalf("pod %s/%s was left behind", pod.Namespace, pod.Name)
			}
			err = fmt.Errorf("pod %s/%s does not go", pod.Namespace, pod.Name)
		}
		return err
	}))
}

func testInterruptRemovesThePod(t *testing.T) {
	requireFaults(t, "term")
	// This image's shell never finishes, so the interrupt cannot come too late.
	s, root := envIn(t, "term"), filepath.Join(t.TempDir(), "image")
	_, err := output(exec.CommandContext(s.ctx, "cp", "-a", filepath.Join(lab.dir, "busybox"), root))
	must(t, err)
	must(t, os.Remove(filepath.Join(root, "bin", "sh")))
	must(t, os.WriteFile(filepath.Join(root, "bin", "sh"), []byte("#!/bin/ash\nexec sleep 1d\n"), 0o755))
	s.lab("image", "lab/stalled:1", root)
	must(t, s.err)

	cmd := admin(t).command(s.ctx, "-n", "term", "t06", "--deep=node", "--node-image=lab/stalled:1", "--timeout=5m")
	must(t, cmd.Start())
	must(t, poll(s.ctx, func() error {
		pods, err := capturePods(s.ctx)
		if err == nil && (len(pods) != 1 || pods[0].Status.Phase != corev1.PodRunning) {
			return fmt.Errorf("want one capture pod that runs, got %d in all", len(pods))
		}
		return err
	}))
	must(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("want exit 130, got %v", err)
	}
	checkNoCapturePod(t)
}

func testPodThatCannotRunLeavesAGap(t *testing.T) {
	want, s := requireFaults(t, "term"), envIn(t, "restricted")
	s.applyText(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"restricted",
		"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`)
	s.await("serviceaccount/default", "get", "serviceaccounts", "-o", "name")
	must(t, s.err)
	for name, c := range map[string]struct {
		flags          []string
		reason, advice string
	}{
		"Pod Security": {concat(captureByPod, "--node-namespace=restricted"), "security", "--node-namespace"},
		// Nothing listens on that port of the node.
		"image": {[]string{"--deep=node", "--node-image=127.0.0.1:1/busybox:1"}, "pull", "--node-image"},
	} {
		t.Run(name, func(t *testing.T) {
			r := admin(t).diagnose(concat(c.flags, "-n", "term")...)
			failOn(t, want.Check(r))
			if !slices.ContainsFunc(r.Gaps, func(gap report.Gap) bool {
				return strings.Contains(gap.What, "node1") && strings.Contains(strings.ToLower(gap.Why), c.reason) && strings.Contains(gap.Why, c.advice)
			}) {
				t.Errorf("want a gap for node1 that says %q and advises %s, got %+v", c.reason, c.advice, r.Gaps)
			}
			checkNoCapturePod(t)
		})
	}
}
