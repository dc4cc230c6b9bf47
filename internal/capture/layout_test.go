package capture

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	uid    = "0a1b2c3d-1111-4222-8333-444455556666"
	static = "0123456789abcdef0123456789abcdef"
	slice  = "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod0a1b2c3d_1111_4222_8333_444455556666.slice"
)

var (
	app     = strings.Repeat("a", 64)
	sandbox = strings.Repeat("b", 64)
)

// running writes the lines of one process.
func running(pid, parent int, name, cgroup, command string) string {
	return fmt.Sprintf("process %d State=S PPid=%d Threads=1 Name=%s\ncgroup %[1]d %[4]s\ncommand %[1]d %[5]s", pid, parent, name, cgroup, command)
}

func shim(namespace, socket string) string {
	return running(20, 1, "containerd-shim", "/system.slice/containerd.service",
		"/usr/bin/containerd-shim-runc-v2 -namespace "+namespace+" -id "+sandbox+" -address "+socket)
}

// node parses a whole capture of a cgroup v2 node whose kubelet is PID 9. Later lines override.
func node(t *testing.T, lines ...string) *Capture {
	t.Helper()
	body := "hierarchy /sys/fs/cgroup\nkubelet 9\nmount 9 21 1 8:1 / / rw shared:1 - ext4 /dev/sda1\n" + strings.Join(lines, "\n") + "\n"
	return parse(t, fmt.Sprintf("podcause-capture 1\n%s%s%d\n", body, endMark, strings.Count(body, "\n")))
}

// testdata/README.md gives the sources of these layouts.
func TestRuntimes(t *testing.T) {
	const k3sSocket = "/run/k3s/containerd/containerd.sock"
	containerd := running(5, 1, "containerd", "/system.slice/containerd.service", "containerd")
	workload := func(prefix string) string { return running(30, 20, "app", slice+"/"+prefix+app+".scope", "app") }
	for name, tt := range map[string]struct {
		lines      []string
		engine     Engine
		stop, unit string
		daemons    []int
	}{
		"kubeadm": {
			[]string{containerd, shim("k8s.io", containerdSocket), "tool /usr/bin/ctr", "tool /usr/bin/crictl"},
			Containerd, "crictl stop", "containerd", []int{5},
		},
		"Docker beside containerd": {
			[]string{containerd, shim("k8s.io", containerdSocket), running(6, 1, "dockerd", "/", "dockerd"), "tool /usr/bin/docker"},
			Containerd, "", "containerd", []int{5},
		},
		"ctr and another socket": {
			[]string{containerd, shim("k8s.io", "/run/c.sock"), "tool /opt/bin/ctr"},
			Containerd, "/opt/bin/ctr --address /run/c.sock -n k8s.io tasks kill -s KILL", "containerd", []int{5},
		},
		"k3s agent": {
			[]string{containerd, shim("k8s.io", k3sSocket), running(9, 1, "k3s-agent", "/system.slice/k3s-agent.service", "k3s agent"), "tool /usr/local/bin/k3s"},
			Containerd, "k3s crictl stop", "k3s-agent", []int{5},
		},
		"RKE2 server": {
			[]string{containerd, shim("k8s.io", k3sSocket), running(4, 1, "rke2", "/", "/usr/local/bin/rke2 server"), "tool /var/lib/rancher/rke2/bin/crictl"},
			Containerd, "/var/lib/rancher/rke2/bin/crictl --runtime-endpoint unix://" + k3sSocket + " stop", "rke2-server", []int{5},
		},
		"MicroK8s": {
			[]string{containerd, shim("k8s.io", "/var/snap/microk8s/common/run/containerd.sock"), "tool /snap/bin/microk8s"},
			Containerd, "microk8s ctr tasks kill -s KILL", "snap.microk8s.daemon-containerd", []int{5},
		},
		"CRI-O": {
			[]string{
				running(5, 1, "crio", "/system.slice/crio.service", "/usr/bin/crio"), "tool /usr/bin/crictl",
				running(9, 1, "kubelet", "/", "kubelet --container-runtime-endpoint=unix:///var/run/crio/crio.sock"),
				running(20, 1, "conmon", slice+"/crio-conmon-"+app+".scope", "/usr/bin/conmon -c "+app), workload("crio-"),
			},
			CRIO, "crictl stop", "crio", []int{5},
		},
		"cri-dockerd": {
			[]string{
				containerd, running(6, 1, "dockerd", "/", "dockerd"), running(7, 1, "cri-dockerd", "/", "cri-dockerd"),
				shim("moby", containerdSocket), workload("docker-"), "tool /usr/bin/docker",
			},
			Docker, "docker kill", "docker", []int{5, 6, 7},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := node(t, tt.lines...)
			r := c.Runtime
			same(t, []any{tt.engine, tt.stop, tt.unit, tt.daemons}, []any{r.Engine, strings.Join(r.Stop, " "), r.Unit, r.Daemons})
			same(t, nil, c.Problems)
			if monitor := process(t, c, 20); !monitor.Monitor || monitor.PodUID != "" || monitor.ContainerID != "" {
				t.Errorf("the monitor is %+v", monitor)
			}
		})
	}
}

func TestCgroups(t *testing.T) {
	const own = "/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod" + static + ".slice"
	inPod := "own-cgroup /\nown-folder " + own + "/cri-containerd-" + sandbox + ".scope/cgroup.procs"
	for name, tt := range map[string]struct{ context, cgroup, pod, container, folder string }{
		"containerd":    {cgroup: slice + "/cri-containerd-" + app + ".scope", pod: uid, container: app},
		"crun":          {cgroup: slice + "/crio-" + app + ".scope/container", pod: uid, container: app},
		"Docker":        {cgroup: slice + "/docker-" + app + ".scope", pod: uid, container: app},
		"conmon":        {cgroup: slice + "/crio-conmon-" + app + ".scope"},
		"static pod":    {cgroup: "/kubepods/burstable/pod" + static + "/" + app, pod: static, container: app},
		"mixed drivers": {cgroup: "/system.slice/containerd.service/kubepods-pod" + static + ".slice:cri-containerd:" + app, pod: static, container: app},
		"nested pod":    {cgroup: "/kubepods/pod" + uid + "/" + app + "/kubepods/pod" + static + "/" + sandbox, pod: uid, container: app},
		"no pod":        {cgroup: "/system.slice/docker-" + app + ".scope"},
		"from a pod": {
			inPod, "/../../.." + strings.TrimPrefix(slice, "/kubepods.slice") + "/crio-" + app + ".scope",
			uid, app, slice + "/crio-" + app + ".scope",
		},
		"from the same pod": {inPod, "/../crio-" + app + ".scope", static, app, own + "/crio-" + app + ".scope"},
		"node in a container": {
			"mount 9 22 21 0:30 /docker/x /sys/fs/cgroup rw - cgroup2 cgroup", "/docker/x/kubepods/pod" + uid + "/" + app,
			uid, app, "/kubepods/pod" + uid + "/" + app,
		},
	} {
		t.Run(name, func(t *testing.T) {
			lines := []string{running(30, 1, "app", tt.cgroup, "app"), tt.context}
			if tt.context == "" {
				lines, tt.folder = lines[:1], tt.cgroup
			}
			p := process(t, node(t, lines...), 30)
			same(t, []string{tt.pod, tt.container, "/sys/fs/cgroup" + tt.folder}, []string{p.PodUID, p.ContainerID, p.Freezer})
		})
	}
}

func TestCgroupOutsideTheMountHasNoFolder(t *testing.T) {
	p := process(t, node(t, running(30, 1, "app", "/../../pod"+uid+"/"+app, "app")), 30)
	same(t, []string{uid, ""}, []string{p.PodUID, p.Freezer})
}

func TestFrozenV2(t *testing.T) {
	c := node(t, "frozen /a/cgroup.freeze:1", "frozen /a/cgroup.events:frozen 1", "frozen /a/b/cgroup.events:frozen 1")
	same(t, []Cgroup{{"/sys/fs/cgroup/a", true}, {"/sys/fs/cgroup/a/b", false}}, c.Frozen)
	same(t, true, c.CgroupV2)
}

// Under OpenShift's kubens it is PID 1 that is in another namespace.
func TestKubeletInItsOwnNamespace(t *testing.T) {
	const volume = "/data/my kubelet/pods/" + uid + "/volumes/kubernetes.io~nfs/v"
	c := node(t,
		running(1, 0, "systemd", "/init.scope", "init"), running(9, 1, "kubelet", "/", "kubelet"),
		"namespace 1 100", "namespace 9 200", "label 1 system_u:system_r:init_t:s0", "label 9 kubelet (enforce)",
		"mount 9 40 21 0:50 / "+escape(volume)+" rw shared:7 master:3 - nfs4 server:/v",
		"mount 1 60 2 0:50 / /mnt rw shared:3 - nfs4 server:/v",
		"file 1 cwd 0 /mnt/a", "file 1 mapping 0 /mnt2", "file 9 mapping 0 "+volume+"/db (deleted)", "fuse-device 9 59",
		"fuse 59 3", "fuse 59 1")
	same(t, Mount{ID: 40, Parent: 21, Minor: 50, Root: "/", Point: volume, Type: "nfs4", Source: "server:/v", Shared: 7, Master: 3}, c.Mounts[1])
	systemd, kubelet := process(t, c, 1), process(t, c, 9)
	same(t, []string{"100", "", "system_u:system_r:init_t:s0", "kubelet"}, []string{systemd.MountNamespace, kubelet.MountNamespace, systemd.Profile, kubelet.Profile})
	same(t, []File{{Use: WorkingDir, Path: "/mnt/a", MountID: 60}, {Use: Mapped, Path: "/mnt2"}}, systemd.Files)
	same(t, []File{{Use: Mapped, Path: volume + "/db", MountID: 40}, {Use: Descriptor, Path: "/dev/fuse", FuseConnection: 59}}, kubelet.Files)
	same(t, []FuseConnection{{ID: 59, Waiting: 1}}, c.Fuse)
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
