//go:build e2e

package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/podcause/podcause/test/expect"
)

// faultEnv runs a fault's steps in its namespace. It keeps the first error and does nothing
// after it, so that steps read like a script.
type faultEnv struct {
	ctx   context.Context
	fault expect.Fault
	err   error
}

// envFor returns a faultEnv for use inside a test.
func envFor(t *testing.T, f expect.Fault) *faultEnv {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return &faultEnv{ctx: ctx, fault: f}
}

func envIn(t *testing.T, namespace string) *faultEnv { return envFor(t, expect.Fault{Name: namespace}) }

func (s *faultEnv) try(stdin string, args ...string) (string, error) {
	return lab.kubectl(s.ctx, stdin, append([]string{"-n", s.fault.Name}, args...)...)
}

func (s *faultEnv) pipe(stdin string, args ...string) (out string) {
	if s.err == nil {
		out, s.err = s.try(stdin, args...)
	}
	return out
}

// kubectl runs in the fault's namespace.
func (s *faultEnv) kubectl(args ...string) string { return s.pipe("", args...) }

func (s *faultEnv) field(object, path string) string {
	return s.kubectl("get", object, "-o", "jsonpath={"+path+"}")
}

func (s *faultEnv) lab(args ...string) {
	if s.err == nil {
		_, s.err = output(exec.CommandContext(s.ctx, "./lab", args...))
	}
}

// on runs a shell command on a node.
func (s *faultEnv) on(node, format string, args ...any) {
	s.lab("on", node, "sh", "-ec", fmt.Sprintf(format, args...))
}

// awaitOn repeats a shell command on a node until it succeeds.
func (s *faultEnv) awaitOn(node, format string, args ...any) {
	if s.err == nil {
		s.err = poll(s.ctx, func() error {
			_, err := output(exec.CommandContext(s.ctx, "./lab", "on", node, "sh", "-ec", fmt.Sprintf(format, args...)))
			return err
		})
	}
}

// daemon starts ./program on a node as a process of that name, behind a wrapper
// such as unshare if there is one.
func (s *faultEnv) daemon(node, wrapper, name, format string, args ...any) {
	s.on(node, "ln -s %s /run/%s; setsid -f %s /run/%[2]s %[4]s </dev/null >/run/%[2]s.log 2>&1",
		lab.program(), name, wrapper, fmt.Sprintf(format, args...))
}

func (s *faultEnv) awaitDaemon(node, name, text string) {
	s.awaitOn(node, "cat /run/%s.log >&2; grep -q %q /run/%[1]s.log", name, text)
}

// awaitKubeletLog waits until a pod's kubelet has logged the text about it.
func (s *faultEnv) awaitKubeletLog(pod, text string) {
	s.awaitOn(s.nodeOf(pod), "grep %s /var/log/kubelet.log | grep -q %q", s.uid(pod), text)
}

func (s *faultEnv) uid(pod string) string { return s.field("pod/"+pod, ".metadata.uid") }

func (s *faultEnv) nodeOf(pod string) string { return s.field("pod/"+pod, ".spec.nodeName") }

// volume is the folder of a pod's volume on its node.
func (s *faultEnv) volume(pod, plugin, name string) string {
	return fmt.Sprintf("/var/lib/kubelet/pods/%s/volumes/kubernetes.io~%s/%s", s.uid(pod), plugin, name)
}

func (s *faultEnv) freeze(pod string) {
	state := "/sys/fs/cgroup/freezer/kubepods/besteffort/pod" + s.uid(pod) + "/freezer.state"
	s.awaitOn(s.nodeOf(pod), "echo FROZEN >%s; grep -q FROZEN %[1]s", state)
}

// breakCNIResult truncates the CNI's cached result for a pod, so that its sandbox cannot be removed.
func (s *faultEnv) breakCNIResult(pod string) {
	s.on(s.nodeOf(pod), "truncate -s 20 $(grep -l %s /var/lib/cni/results/lab-*)", s.uid(pod))
}

// apply creates the file's objects, but for those with a label `apply`, such as `apply: late`.
func (s *faultEnv) apply() { s.applyFile("!apply") }

func (s *faultEnv) applyLate() { s.applyFile("apply=late") }

func (s *faultEnv) applyFile(selector string) {
	text, err := os.ReadFile(s.fault.Path)
	if err != nil {
		s.err = err
		return
	}
	bundle := base64.StdEncoding.EncodeToString(lab.authority.pem)
	args := []string{"-l", selector}
	if strings.Contains(string(text), "\nkind: Namespace\n") {
		// Its objects name their namespaces, and kubectl refuses any but the one that it is given.
		args = append(args, "--namespace=")
	}
	s.applyText(strings.ReplaceAll(string(text), "${CA_BUNDLE}", bundle), args...)
}

func (s *faultEnv) applyText(manifest string, args ...string) {
	s.pipe(manifest, append([]string{"apply", "-f", "-"}, args...)...)
}

// await repeats a kubectl command until its output or its error holds the text.
func (s *faultEnv) await(text string, args ...string) { s.awaitPipe(text, "", args...) }

func (s *faultEnv) awaitPipe(text, stdin string, args ...string) {
	if s.err != nil {
		return
	}
	s.err = poll(s.ctx, func() error {
		out, err := s.try(stdin, args...)
		if err != nil {
			out += err.Error()
		}
		if !strings.Contains(out, text) {
			return fmt.Errorf("kubectl %s: want %q, got %q", strings.Join(args, " "), text, out)
		}
		return nil
	})
}

func (s *faultEnv) wait(condition string, objects ...string) {
	s.kubectl(append([]string{"wait", "--timeout=6m", "--for", condition}, objects...)...)
}

// awaitOverdue waits until an object's deletion has lasted longer than a normal one.
func (s *faultEnv) awaitOverdue(object string) {
	text := s.field(object, ".metadata.deletionTimestamp")
	if s.err != nil {
		return
	}
	var deleted time.Time
	if deleted, s.err = time.Parse(time.RFC3339, text); s.err == nil {
		time.Sleep(time.Until(deleted.Add(stuckAfter)))
	}
}

// ready waits until the named pods are Ready.
func (s *faultEnv) ready(pods ...string) {
	s.wait("condition=Ready", append([]string{"pod"}, pods...)...)
}

// podOf waits for a workload's only pod to exist, and returns its name.
func (s *faultEnv) podOf(selector string) string {
	s.await("pod/", "get", "pod", "-l", selector, "-o", "name")
	return strings.TrimPrefix(s.kubectl("get", "pod", "-l", selector, "-o", "name"), "pod/")
}

func (s *faultEnv) delete(pods ...string) {
	s.kubectl(append([]string{"delete", "pod", "--wait=false"}, pods...)...)
}

// addFinalizer adds a finalizer as its controller would, so that managedFields names it.
func (s *faultEnv) addFinalizer(pod, controller, finalizer string) {
	s.kubectl("patch", "pod", pod, "--field-manager", controller, "-p", fmt.Sprintf(`{"metadata":{"finalizers":[%q]}}`, finalizer))
}

// awaitEviction asks the Eviction API until its answer holds the text.
func (s *faultEnv) awaitEviction(pod, answer string) {
	body := fmt.Sprintf(`{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":%q}}`, pod)
	s.awaitPipe(answer, body, "create", "-f", "-", "--raw", "/api/v1/namespaces/"+s.fault.Name+"/pods/"+pod+"/eviction")
}

func (s *faultEnv) evict(pod string) { s.awaitEviction(pod, `"Success"`) }

// awaitAdmission waits until a new admission rule has reached the API server's
// cache: a dry-run update of the pod then gives the answer.
func (s *faultEnv) awaitAdmission(pod, answer string, flags ...string) {
	s.await(answer, append([]string{"patch", "pod", pod, "--dry-run=server", "--type=merge", "-p", "{}"}, flags...)...)
}
