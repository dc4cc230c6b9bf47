//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/report"
)

const (
	firstFinalizer  = "first.example.com/cleanup"
	secondFinalizer = "second.example.com/cleanup"
	// unscheduled keeps a pod off every node.
	unscheduled = "schedulerName: none"
)

var (
	finalizerFlags = []string{"--finalizer", secondFinalizer, "--confirm", "cleanup-done"}
	forceFlags     = []string{"--confirm", "node-fenced"}
)

// ownNamespace makes a namespace that is gone again when the test ends.
func ownNamespace(t *testing.T, prefix string) string {
	t.Helper()
	name := prefix + "-" + strings.ReplaceAll(time.Now().Format("150405.000"), ".", "")
	s := envIn(t, name)
	s.kubectl("create", "namespace", name)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		s.ctx, s.err = ctx, nil
		for _, pod := range strings.Fields(s.kubectl("get", "pods", "-o", "jsonpath={.items[*].metadata.name}")) {
			s.remove(pod)
		}
		s.kubectl("delete", "namespace", name)
		must(t, s.err)
	})
	s.await("default", "get", "serviceaccounts")
	must(t, s.err)
	return name
}

// create makes a pod with two finalizers that no controller removes.
func (s *faultEnv) create(pod, place string) {
	s.applyText(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %s, finalizers: [%s, %s]}
spec:
  %s
  terminationGracePeriodSeconds: 1
  containers:
    - {name: app, image: "lab/busybox:1", command: [sleep, 1d], env: [{name: DB_PASSWORD, value: correct-horse-7}]}
`, pod, firstFinalizer, secondFinalizer, place))
}

func (s *faultEnv) remove(pod string) {
	s.kubectl("delete", "pod", pod, "--force", "--wait=false")
	s.kubectl("patch", "pod", pod, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
}

// deleteUntilReleasable deletes a pod, and waits until a release with those flags would go ahead.
func (s *faultEnv) deleteUntilReleasable(t *testing.T, pod string, how []string) {
	if s.delete(pod); s.err != nil {
		return
	}
	s.err = poll(s.ctx, func() error {
		_, err := output(admin(t).command(s.ctx, concat([]string{"release", "-n", s.fault.Name, pod, "--dry-run"}, how...)...))
		return err
	})
}

// stuckPod makes a pod that may be released, and returns the arguments that do so.
func stuckPod(t *testing.T, namespace, pod, place string, how []string) (*faultEnv, []string) {
	t.Helper()
	s := envIn(t, namespace)
	s.create(pod, place)
	if place == "nodeName: node1" {
		s.ready(pod)
	}
	s.deleteUntilReleasable(t, pod, how)
	must(t, s.err)
	return s, concat([]string{"-n", namespace, pod}, how...)
}

// testReleaseWrites runs its cases together, since each mostly waits for a deadline.
func testReleaseWrites(t *testing.T) {
	requireFaults(t, "term")
	namespace := ownNamespace(t, "release")
	var cases sync.WaitGroup
	for name, test := range map[string]func(*testing.T, string){
		"one finalizer goes and the other stays": releasesOneFinalizer,
		"a lost node needs both actions":         releasesInTwoSteps,
		"the prompt":                             asksForTheName,
		"replaced at the prompt":                 sparesAReplacementAtThePrompt,
		"replaced before the patch":              sparesAReplacement("swapped-patch", unscheduled, finalizerFlags),
		"replaced before the delete":             sparesAReplacement("swapped-delete", "nodeName: node2", forceFlags),
		"a full disk, a 403 and no terminal":     failsWithNothingChanged,
	} {
		cases.Go(func() { t.Run(name, func(t *testing.T) { test(t, namespace) }) })
	}
	cases.Wait()
}

func releasesOneFinalizer(t *testing.T, namespace string) {
	s, args := stuckPod(t, namespace, "orphan", "nodeName: node1", finalizerFlags)
	uid := s.uid("orphan")
	r := admin(t).release(0, concat(args, "--yes")...)
	if left := s.field("pod/orphan", ".metadata.finalizers[*]"); left != firstFinalizer || r.Outcome != report.Released || !slices.Equal(r.HeldBy, []string{firstFinalizer}) {
		t.Errorf("the pod has the finalizers %q, and the result is %+v", left, r)
	}
	s.await("FinalizerRemoved", "get", "events", "--field-selector", "involvedObject.uid="+uid)
	must(t, s.err)

	if want := filepath.Join(lab.work, ".local", "state", "podcause"); filepath.Dir(r.Backup) != want {
		t.Errorf("the backup is %s, want it in %s", r.Backup, want)
	}
	for path, want := range map[string]os.FileMode{r.Backup: 0o600, filepath.Dir(r.Backup): 0o700} {
		info, err := os.Stat(path)
		if must(t, err); info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", path, info.Mode().Perm(), want)
		}
	}
	var backup struct{ Release struct{ Pod corev1.Pod } }
	must(t, json.Unmarshal(readFile(t, r.Backup), &backup))
	if pod := backup.Release.Pod; string(pod.UID) != uid || len(pod.Finalizers) != 2 || pod.Spec.Containers[0].Env[0].Value != "correct-horse-7" {
		t.Errorf("the backup does not hold the whole pod as it was: %+v", pod)
	}
	if replay := offline(t).diagnose("-f", r.Backup); replay.Focus == nil || replay.Focus.Name != "orphan" || !replay.Complete {
		t.Errorf("the backup replays as %+v", replay)
	}

	// The confirmation for one finalizer does not carry over to the next.
	last := []string{"-n", namespace, "pod/orphan", "--yes", "--finalizer", firstFinalizer}
	admin(t).release(3, last...)
	if r = admin(t).release(0, concat(last, "--confirm", "cleanup-done")...); r.Outcome != report.Released || len(r.HeldBy) > 0 {
		t.Errorf("after the last finalizer: %+v", r)
	}
}

// releasesInTwoSteps uses a pod that the partitioned node never heard of.
func releasesInTwoSteps(t *testing.T, namespace string) {
	s, args := stuckPod(t, namespace, "stranded", "nodeName: node2", forceFlags)
	args = concat(args, "--yes")
	admin(t).release(3, concat(args, finalizerFlags...)...)
	r := admin(t).release(0, args...)
	if grace := s.field("pod/stranded", ".metadata.deletionGracePeriodSeconds"); grace != "0" || len(r.HeldBy) != 2 || len(r.Next) != 1 {
		t.Fatalf("the grace period is %q, and the result is %+v", grace, r)
	}
	// The printed command is the next step, and it goes through the checks at once.
	admin(t).release(0, concat(strings.Fields(r.Next[0].Command)[3:], "--yes", "--confirm", "cleanup-done")...)
	admin(t).release(0, concat(args, finalizerFlags...)...)
	s.await("NotFound", "get", "pod", "stranded")
	must(t, s.err)
}

func asksForTheName(t *testing.T, namespace string) {
	s, args := stuckPod(t, namespace, "asked", unscheduled, finalizerFlags)
	before := deletionOf(t, s, "asked")
	for typed, code := range map[string]int{"yes\n": 3, "\x04": 3, "\x03": 130} {
		admin(t).prompt(args...).answer(typed, code)
		if after := deletionOf(t, s, "asked"); after != before {
			t.Fatalf("typing %q changed the pod from %s to %s", typed, before, after)
		}
	}
	out := admin(t).prompt(args...).answer("asked\n", 0)
	if left := s.field("pod/asked", ".metadata.finalizers[*]"); left != firstFinalizer || !strings.Contains(out, secondFinalizer) {
		t.Errorf("the pod has the finalizers %q, and the result is:\n%s", left, out)
	}
}

// replacePod puts in a pod's place another that would pass the same checks.
func (s *faultEnv) replacePod(t *testing.T, pod, place string, how []string) {
	s.remove(pod)
	s.create(pod, place)
	s.deleteUntilReleasable(t, pod, how)
}

func sparesAReplacementAtThePrompt(t *testing.T, namespace string) {
	s, args := stuckPod(t, namespace, "swapped", unscheduled, finalizerFlags)
	session := admin(t).prompt(args...)
	s.replacePod(t, "swapped", unscheduled, finalizerFlags)
	before := deletionOf(t, s, "swapped")
	out := session.answer("swapped\n", 3)
	if after := deletionOf(t, s, "swapped"); after != before {
		t.Errorf("the new pod went from %s to %s:\n%s", before, after, out)
	}
}

func sparesAReplacement(pod, place string, how []string) func(*testing.T, string) {
	return func(t *testing.T, namespace string) {
		s, args := stuckPod(t, namespace, pod, place, how)
		swapped := make(chan struct{})
		var before string
		r := proxiedAdmin(t, func(req *http.Request) {
			if req.Method != http.MethodGet {
				defer close(swapped)
				s.replacePod(t, pod, place, how)
				before = s.field("pod/"+pod, ".metadata.resourceVersion")
			}
		}).release(3, concat(args, "--yes")...)
		select {
		case <-swapped:
		default:
			t.Fatalf("no write was sent: %+v", r)
		}
		after, uid := s.field("pod/"+pod, ".metadata.resourceVersion"), s.uid(pod)
		if must(t, s.err); after != before || uid == r.Pod.UID {
			t.Errorf("the new pod went from version %s to %s: %+v", before, after, r)
		}
	}
}

func failsWithNothingChanged(t *testing.T, namespace string) {
	s, args := stuckPod(t, namespace, "kept", unscheduled, finalizerFlags)
	before := deletionOf(t, s, "kept")
	args = concat([]string{"release"}, args...)

	disk := t.TempDir()
	_, err := output(exec.Command("mount", "-t", "tmpfs", "-o", "size=4k", "tmpfs", disk))
	must(t, err)
	t.Cleanup(func() {
		_, err := output(exec.Command("umount", "--lazy", disk))
		must(t, err)
	})
	if got := admin(t).exits(2, concat(args, "--yes", "--backup-dir", filepath.Join(disk, "new"))...); !strings.Contains(got.stderr, "no space left") {
		t.Errorf("on a full disk: %s", got.stderr)
	}
	if left, err := os.ReadDir(disk); err != nil || len(left) > 0 {
		t.Errorf("a failed backup left %v, %v", left, err)
	}
	if got := viewer(t, namespace).exits(2, concat(args, "--yes")...); !strings.Contains(got.stderr, "patch") {
		t.Errorf("on a 403: %s", got.stderr)
	}
	if got := admin(t).exits(3, args...); !strings.Contains(got.stdout, "--yes") {
		t.Errorf("with no terminal: %s", got.stdout)
	}
	if after := deletionOf(t, s, "kept"); after != before {
		t.Errorf("the pod changed from %s to %s", before, after)
	}
	if events := s.kubectl("get", "events", "--field-selector", "involvedObject.name=kept,source=podcause", "-o", "name"); events != "" || s.err != nil {
		t.Errorf("Events were left: %s, %v", events, s.err)
	}
}
