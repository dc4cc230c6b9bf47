package stuck

import (
	"strings"
	"testing"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/report"
)

// These nodes are model-written, for layouts that the lab does not have. The NFS
// case follows https://github.com/rook/rook/issues/6327 and
// https://github.com/kubernetes/kubernetes/issues/90593.

const (
	someUID = "0a1b2c3d-0000-4000-8000-0123456789ab"
	k3sPod  = "/data/k3s/agent/kubelet/pods/" + someUID
	slice   = "/sys/fs/cgroup/kubepods.slice/kubepods-pod0a1b2c3d_0000_4000_8000_0123456789ab.slice"
)

func TestObstaclesOnOtherNodes(t *testing.T) {
	const killed = capture.Signals(1 << (capture.SIGKILL - 1))
	nfs := capture.Mount{ID: 7, Minor: 52, Type: "nfs4", Source: "10.0.0.9:/export", Point: k3sPod + "/volumes/kubernetes.io~nfs/data"}
	inRPC := []capture.Thread{{TID: 20, State: 'D', Wchan: "rpc_wait_bit_killable"}}
	silence := []string{"[91.2] nfs: server 10.0.0.9 not responding, still trying"}
	for name, tc := range map[string]struct {
		node       capture.Capture
		confidence report.Confidence
		command    string
	}{
		"cgroup v2 under systemd": {capture.Capture{
			CgroupV2: true, Frozen: []capture.Cgroup{{Path: slice, Self: true}},
			Processes: []*capture.Process{{PID: 20, PodUID: someUID, Freezer: slice + "/crio-ab.scope"}},
		}, report.Likely, "echo 0 >" + slice + "/cgroup.freeze"},
		"a stopped conmon": {capture.Capture{
			Processes: []*capture.Process{{PID: 10, Name: "conmon", Monitor: true, State: 'T'}, {PID: 20, Parent: 10, PodUID: someUID}},
		}, report.Confirmed, "kill -CONT 10"},
		"a reader of a dead NFS server": {capture.Capture{
			Mounts: []capture.Mount{nfs}, KernelLog: silence,
			Processes: []*capture.Process{{PID: 20, PodUID: someUID, Pending: killed, Threads: inRPC, Files: []capture.File{{MountID: 7}}}},
		}, report.Confirmed, "umount -f -l '" + nfs.Point + "'"},
		"an unmount that waits for it": {capture.Capture{Mounts: []capture.Mount{nfs}, KernelLog: silence}, report.Likely, "umount -f -l '" + nfs.Point + "'"},
		"a server that came back":      {node: capture.Capture{Mounts: []capture.Mount{nfs}, KernelLog: append(silence, "nfs: server 10.0.0.9 OK")}},
		"another pod's frozen cgroup": {node: capture.Capture{
			Frozen:    []capture.Cgroup{{Path: slice + "x", Self: true}},
			Processes: []*capture.Process{{PID: 20, PodUID: someUID, Freezer: slice}},
		}},
	} {
		f, _ := nodeCapture{&tc.node, "n1"}.findObstacle(someUID)
		command := ""
		if len(f.Fix) > 0 {
			command = f.Fix[len(f.Fix)-1].Command
		}
		if f.Confidence != tc.confidence || command != tc.command {
			t.Errorf("%s: got %q with %q, want %q with %q", name, f.Confidence, command, tc.confidence, tc.command)
		}
	}
}

func TestVolumePaths(t *testing.T) {
	for path, want := range map[string]string{
		"/volumes/kubernetes.io~secret/keys":            "secret keys ",
		"/volumes/kubernetes.io~empty-dir/tmp/a/b":      "empty-dir tmp /a/b",
		"/volumes/kubernetes.io~csi/pvc-1/mount":        "csi pvc-1 ",
		"/volumes/kubernetes.io~csi/pvc-1/mount/nested": "csi pvc-1 /nested",
		"/volume-subpaths/settings/app/0":               " settings ",
	} {
		at, _ := volumeAt(k3sPod + path)
		if got := strings.Join([]string{at.plugin, at.volume, at.below}, " "); got != want || at.podUID != someUID {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	for folder, want := range map[string]string{
		"kubernetes.io/csi/volumeDevices/publish/pvc-1": "csi pvc-1",
		"kubernetes.io/csi/volumeDevices/pvc-1/dev":     "csi pvc-1",
		"kubernetes.io~local-volume/volumeDevices/disk": "local-volume disk",
	} {
		at, _ := volumeAt("/var/lib/kubelet/plugins/" + folder + "/" + someUID)
		if got := at.plugin + " " + at.volume + at.below; got != want || at.podUID != someUID {
			t.Errorf("%s: got %q, want %q", folder, got, want)
		}
	}
}
