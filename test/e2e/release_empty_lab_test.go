//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

// testReleaseOnEmptyLab hides node1's log and cuts node2 off, which would disturb any other fault.
func testReleaseOnEmptyLab(t *testing.T) {
	var cases sync.WaitGroup
	for name, test := range map[string]func(*testing.T, *faultEnv){
		"mounted": refusesWhileAVolumeIsMounted,
		"cut-off": refusesWhileTheKubeletAnswers,
	} {
		cases.Go(func() {
			t.Run(name, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 6*time.Minute)
				defer cancel()
				s := &faultEnv{ctx: ctx, fault: expect.Fault{Name: name}}
				s.createNamespace()
				test(t, s)
			})
		})
	}
	cases.Wait()
}

// checkNodeClear runs a release as a dry run, and compares the result and the evidence of its node-clear check.
func checkNodeClear(t *testing.T, s *faultEnv, want report.CheckResult, says string, args ...string) {
	t.Helper()
	must(t, s.err)
	code := 3
	if want == report.CheckPassed {
		code = 0
	}
	r := admin(t).release(code, concat(args, "-n", s.fault.Name, "--dry-run")...)
	for _, c := range r.Checks {
		if c.Name == "node-clear" && c.Result == want && strings.Contains(strings.Join(c.Evidence, "\n"), says) {
			return
		}
	}
	t.Errorf("%v: want node-clear %s with %q; got %+v", args, want, says, r.Checks)
}

const rawBlockClaim = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: raw}
spec:
  capacity: {storage: 8Mi}
  volumeMode: Block
  accessModes: [ReadWriteOnce]
  local: {path: %s}
  claimRef: {namespace: mounted, name: raw}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node1]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: raw}
spec: {volumeMode: Block, volumeName: raw, accessModes: [ReadWriteOnce], resources: {requests: {storage: 8Mi}}}
`

// It ends at once on SIGTERM, so that a backdated force delete falls in the second of its end.
const podWithVolume = `
apiVersion: v1
kind: Pod
metadata: {name: %s, finalizers: [%s]}
spec:
  nodeName: node1
  terminationGracePeriodSeconds: 2
  volumes: [{name: data, %s}]
  containers: [{name: app, image: %q, imagePullPolicy: Never, command: [sh, -c, "trap exit TERM; sleep 1d & wait"], %s}]
`

func refusesWhileAVolumeIsMounted(t *testing.T, s *faultEnv) {
	// `lab down` detaches the images in a node's folder.
	image := filepath.Join(lab.dir, "node1", "raw.img")
	device, err := output(exec.CommandContext(s.ctx, "./lab", "on", "node1", "sh", "-ec", "truncate -s 8M "+image+"; losetup --find --show "+image))
	must(t, err)
	s.applyText(fmt.Sprintf(rawBlockClaim, device))
	s.wait("jsonpath={.status.phase}=Bound", "pvc/raw")
	const memory, mounted = "emptyDir: {medium: Memory}", "volumeMounts: [{name: data, mountPath: /data}]"
	for _, pod := range []string{"held", "token", "clean"} {
		s.applyText(fmt.Sprintf(podWithVolume, pod, secondFinalizer, memory, "lab/busybox:1", mounted))
	}
	s.applyText(fmt.Sprintf(podWithVolume, "unstarted", secondFinalizer, memory, "lab/absent:1", mounted))
	s.applyText(fmt.Sprintf(podWithVolume, "block", secondFinalizer, "persistentVolumeClaim: {claimName: raw}", "lab/busybox:1", "volumeDevices: [{name: data, devicePath: /dev/xvda}]"))
	s.ready("held", "token", "clean", "block")
	s.await("ErrImageNeverPull", "get", "pod", "unstarted")

	const holder = "setsid -f sh -c 'echo $$ >>/run/holders; exec sleep 1d' >/dev/null 2>&1"
	s.on("node1", "cd %s; %s </dev/null", s.volume("held", "empty-dir", "data"), holder)
	s.on("node1", "cd %s; %s </dev/null", s.volume("token", "projected", "kube-api-access-*"), holder)
	s.on("node1", "%s <$(losetup --noheadings --output NAME --associated %s)", holder, device)
	stuck := []string{"held", "token", "block"}
	s.delete(concat(stuck, "clean", "unstarted")...)
	for _, pod := range stuck {
		s.awaitKubeletLog(pod, "failed for volume")
	}
	s.awaitOverdue("pod/block")
	must(t, s.err)
	checkBlockDiagnosis(t)

	s.kubectl(concat([]string{"delete", "pod", "--force", "--wait=false"}, stuck...)...)
	s.wait("jsonpath={.metadata.deletionGracePeriodSeconds}=0", "pod", "--all")
	checkNodeClear(t, s, report.CheckFailed, `"data"`, concat(finalizerFlags, "held")...)
	checkNodeClear(t, s, report.CheckFailed, "kube-api-access", concat(finalizerFlags, "token")...)
	checkNodeClear(t, s, report.CheckFailed, "UnmapVolume", concat(finalizerFlags, "block")...)
	checkNodeClear(t, s, report.CheckPassed, "", concat(finalizerFlags, "clean")...)

	// Most nodes serve no kubelet log.
	s.on("node1", "mv /var/log/kubelet.log /var/log/hidden")
	for _, pod := range stuck {
		checkNodeClear(t, s, report.CheckUnknown, "", concat(finalizerFlags, pod)...)
		checkNodeClear(t, s, report.CheckFailed, "", concat(finalizerFlags, pod, captureByExec[0])...)
	}
	checkNodeClear(t, s, report.CheckPassed, "", concat(finalizerFlags, "unstarted")...)
	checkNodeClear(t, s, report.CheckPassed, "", concat(captureByPod, concat(finalizerFlags, "clean")...)...)
	s.on("node1", "mv /var/log/hidden /var/log/kubelet.log; kill $(cat /run/holders)")

	for _, pod := range concat(stuck, "clean", "unstarted") {
		uid := s.uid(pod)
		must(t, poll(s.ctx, func() error {
			_, err := output(admin(t).command(s.ctx, concat([]string{"release", "-n", s.fault.Name, pod, "--yes"}, finalizerFlags...)...))
			return err
		}))
		s.on("node1", "! grep %s /proc/self/mountinfo", uid)
		s.await("NotFound", "get", "pod", pod)
	}
	must(t, s.err)
}

func checkBlockDiagnosis(t *testing.T) {
	t.Helper()
	for cause, c := range map[report.Cause]struct {
		flags []string
		says  string
	}{
		"volume-teardown-stuck": {nil, "target is busy"},
		"volume-busy":           {captureByExec, "/dev/loop"},
	} {
		got := admin(t).diagnose(concat(c.flags, "-n", "mounted", "block")...).Incidents
		if len(got) != 1 || got[0].Cause != cause || !strings.Contains(fmt.Sprint(got[0].Summary, got[0].Evidence), c.says) {
			t.Errorf("want %s, with %q; got %+v", cause, c.says, got)
		}
	}
}

const writerOnNode2 = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      nodeName: node2
      terminationGracePeriodSeconds: 1
      containers: [{name: db, image: "lab/busybox:1", command: [sleep, 1d]}]
---
apiVersion: v1
kind: Pod
metadata: {name: collected, finalizers: [%s]}
spec:
  nodeName: node2
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
`

func refusesWhileTheKubeletAnswers(t *testing.T, s *faultEnv) {
	const toAPIServer = "OUTPUT -p tcp --dport 6443 -j"
	s.applyText(fmt.Sprintf(writerOnNode2, secondFinalizer))
	s.ready(s.podOf("app=db"), "collected")
	uid := s.uid("db-0")
	s.on("node2", "iptables -w -I %s REJECT --reject-with tcp-reset", toAPIServer)
	s.wait("condition=Ready=Unknown", "node/node2")
	s.delete("db-0")
	s.await("Authorization error", "get", "--raw", "/api/v1/nodes/node2/proxy/runningpods/")
	s.awaitOverdue("pod/db-0")
	args := concat(forceFlags, "db-0")
	checkNodeClear(t, s, report.CheckFailed, "kubelet answers", args...)

	// Now the kubelet hangs on every request that it has to authorize.
	s.on("node2", "iptables -w -I %s DROP", toAPIServer)
	checkNodeClear(t, s, report.CheckFailed, "kubelet answers", args...)

	s.on("node2", "iptables -w -I INPUT -p tcp --dport 10250 -j REJECT --reject-with tcp-reset")
	s.await("connection refused", "get", "--raw", "/api/v1/nodes/node2/proxy/")
	checkNodeClear(t, s, report.CheckFailed, "refuses connections", args...)

	// The old pod still runs, so a release would have been unsafe.
	s.on("node2", "grep -qs pod%s /proc/[0-9]*/cgroup", uid)
	s.lab("stop", "node2")
	must(t, s.err)
	if r := admin(t).release(0, concat(args, "-n", s.fault.Name, "--yes")...); r.Outcome != report.Released || r.Pod.UID != uid {
		t.Errorf("once the machine is off: %+v", r)
	}

	// The gate knows the pod garbage collector's Failed by its field manager.
	s.delete("collected")
	s.kubectl("taint", "node", "node2", "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute")
	s.await("f:phase", "get", "pod", "collected", "-o", `jsonpath={.metadata.managedFields[?(@.manager=="kube-controller-manager")]}`)
	must(t, s.err)
}
