//go:build e2e

package e2e

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

// userWithRole applies what `rbac` prints, and returns a new user who is bound to that one role.
func userWithRole(t *testing.T, role string, flags ...string) user {
	t.Helper()
	s, name := envIn(t, "default"), "holder-of-"+role+time.Now().Format("-150405.000")
	printed := offline(t).exits(0, concat([]string{"rbac"}, flags...)...).stdout
	if len(flags) > 0 {
		// The roles that the flags widen must not replace the plain ones, which other cases are using.
		printed, role = strings.ReplaceAll(printed, "name: podcause-", "name: podcause-wide-"), "wide-"+role
	}
	s.applyText(printed)
	s.kubectl("create", "clusterrolebinding", name, "--clusterrole=podcause-"+role, "--user="+name)
	t.Cleanup(func() {
		_, err := lab.kubectl(context.Background(), "", "delete", "clusterrolebinding", name)
		must(t, err)
	})
	s.await("yes", "auth", "can-i", "list", "pods", "--as", name)
	must(t, s.err)
	return login(t, "default", clientCertificate(certificate(t, name, time.Hour)))
}

// optIn matches the gaps that --secrets and --kubelet close.
var optIn = regexp.MustCompile(`^(secrets in |the kubelet of )`)

func forbidden(r *report.Report) (subjects []string) {
	for _, gap := range r.Gaps {
		if gap.Why == evidence.Forbidden {
			subjects = append(subjects, gap.What)
		}
	}
	return subjects
}

// checkUnderRole fails on a cause that differs from the fault's, and on any refusal but those of the opt-in reads.
func checkUnderRole(t *testing.T, want expect.Fault, r *report.Report) {
	t.Helper()
	failOn(t, want.Check(r))
	if refused := slices.DeleteFunc(forbidden(r), optIn.MatchString); len(refused) > 0 || !r.Complete {
		t.Errorf("complete is %v, and the role lacks %q", r.Complete, refused)
	}
}

func testRoles(t *testing.T) {
	requireFaults(t, "crash", "term")
	read, wide := userWithRole(t, "read"), userWithRole(t, "read", "--secrets", "--kubelet")
	deep, release := userWithRole(t, "deep"), userWithRole(t, "release")
	// The cases run together, since two of them mostly wait.
	var cases sync.WaitGroup
	run := func(name string, u user, test func(*testing.T, user)) {
		cases.Go(func() { t.Run(name, func(t *testing.T) { test(t, user{t, u.kubeconfig}) }) })
	}
	run("read", read, diagnosesUnderRead)
	run("read with both flags", wide, diagnosesLikeAnAdministrator)
	run("read is refused --deep", read, isRefusedDeep)
	run("read is refused a release", read, isRefusedRelease)
	run("deep admission", deep, confirmsAdmission)
	run("deep node", deep, capturesANode)
	run("release", release, releasesAPod)
	cases.Wait()
}

func diagnosesUnderRead(t *testing.T, reader user) {
	for _, name := range []string{"crash", "term"} {
		want := requireFaults(t, name)
		for i, w := range want.Wants {
			// The role cannot see for itself that a Secret is missing.
			if w.Object == "crash/pod/c05" {
				want.Wants[i].Confidence = string(report.Likely)
			}
		}
		checkUnderRole(t, want, reader.diagnose("-n", name))
	}
}

func diagnosesLikeAnAdministrator(t *testing.T, reader user) {
	for _, name := range []string{"crash", "term"} {
		r := reader.diagnose("-n", name)
		failOn(t, requireFaults(t, name).Check(r))
		if refused := forbidden(r); len(refused) > 0 {
			t.Errorf("the role lacks %q", refused)
		}
	}
}

func isRefusedDeep(t *testing.T, reader user) {
	s := envIn(t, "term")
	denied := s.podOf("job-name=t05")
	must(t, s.err)
	r := reader.diagnose("-n", "term", denied, "t06", "--deep")
	if !slices.Contains(forbidden(r), "dry-run writes in term") ||
		!slices.ContainsFunc(r.Gaps, func(gap report.Gap) bool { return strings.Contains(gap.Why, "you are not allowed to create pods") }) {
		t.Errorf("want a gap for the dry runs and one for the capture, got %+v", r.Gaps)
	}
	if len(r.Incidents) != 2 {
		t.Errorf("want both pods diagnosed all the same, got %+v", r.Incidents)
	}
}

// temporaryStuckPod uses the default namespace, since removing one of its own would take longer than the test.
func temporaryStuckPod(t *testing.T, pod, place string, how []string) (*faultEnv, []string) {
	t.Helper()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		s := &faultEnv{ctx: ctx, fault: expect.Fault{Name: "default"}}
		if s.kubectl("get", "pod", pod, "--ignore-not-found") != "" {
			s.remove(pod)
		}
		must(t, s.err)
	})
	return stuckPod(t, "default", pod, place, how)
}

func isRefusedRelease(t *testing.T, reader user) {
	// This pod passes every check, so only RBAC can refuse the release.
	s, args := temporaryStuckPod(t, "orphan", unscheduled, finalizerFlags)
	before := deletionOf(t, s, "orphan")
	got := reader.exits(2, concat([]string{"release", "--yes", "--backup-dir", t.TempDir()}, args...)...)
	if !strings.Contains(got.stderr, "patch") || deletionOf(t, s, "orphan") != before {
		t.Errorf("want the pod untouched, and a message that names the missing verb; got %+v", got)
	}
}

func confirmsAdmission(t *testing.T, u user) {
	// Between them these need each dry run, and an access review.
	for _, name := range []string{"term", "kubelet-writes", "finalizers"} {
		t.Run(name, func(t *testing.T) {
			want := requireFaults(t, name).Deepened()
			checkUnderRole(t, want, user{t, u.kubeconfig}.diagnose("-n", name, "--deep=admission"))
		})
	}
}

func capturesANode(t *testing.T, u user) {
	r := u.diagnose(concat(captureByPod, "-n", "term")...)
	checkUnderRole(t, requireFaults(t, "term").Captured(), r)
	checkNoCapturePod(t)
}

func releasesAPod(t *testing.T, u user) {
	// A pod on the partitioned node needs both writes, and --confirm=node-fenced counts only with nodes/proxy.
	s, args := temporaryStuckPod(t, "stranded", "nodeName: node2", forceFlags)
	args = concat(args, "--yes", "--backup-dir", t.TempDir())
	// Each release waits for the silent kubelet, so one finalizer is enough.
	s.kubectl("patch", "pod", "stranded", "--type=json", "-p", `[{"op":"remove","path":"/metadata/finalizers/0"}]`)
	for _, action := range [][]string{nil, finalizerFlags} {
		if r := u.release(0, concat(args, action...)...); r.Outcome != report.Released || r.EventError != "" {
			t.Errorf("%v: %+v", action, r)
		}
	}
	if left := s.kubectl("get", "pod", "stranded", "--ignore-not-found", "-o", "name"); left != "" || s.err != nil {
		t.Errorf("%q is left (%v)", left, s.err)
	}
}
