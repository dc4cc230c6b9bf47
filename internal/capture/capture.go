// Package capture holds the script that copies raw state out of a node, and the
// parser of what it prints. It judges nothing.
package capture

import (
	_ "embed" // For the script.
	"strings"
	"time"
)

// Capture is one node's state at one moment. Every path is as the node sees it,
// however the script got there.
type Capture struct {
	Hostname string
	// Node is the Kubernetes name that the script was given, if any.
	Node  string
	Taken time.Time
	// Problems says, in a few words each, what is missing: a cut or garbled part, a
	// limit that was reached, a run without root. With none, what the capture does
	// not hold was not on the node. Optional parts, such as the logs, add none.
	Problems []string

	// Processes is sorted by PID, and leaves out the script's own.
	Processes []*Process
	// OwnPod is the UID of the pod that the script ran in, if any.
	OwnPod string
	// Mounts is the kubelet's mount table.
	Mounts []Mount
	// OtherMounts holds, by Process.MountNamespace, the other namespaces' mounts
	// that matter: those of pods' volumes, and FUSE and network file systems.
	OtherMounts map[string][]Mount
	// Loops lists the loop devices that the kubelet keeps on raw block volumes.
	Loops []Loop
	// CgroupV2 is set when the kubelet uses the unified hierarchy.
	CgroupV2 bool
	// Frozen lists the cgroups that are frozen or freezing.
	Frozen []Cgroup
	// Fuse lists the FUSE connections. FuseSeen is unset when they could not be read.
	Fuse     []FuseConnection
	FuseSeen bool
	// Pods names the node's pods by UID, and Containers its containers by ID, as
	// far as the kubelet's log folders tell.
	Pods       map[string]PodName
	Containers map[string]string
	// Runtime is the container runtime, from the running processes.
	Runtime Runtime
	// KubeletLog and KernelLog are tails, oldest first. Either may be empty.
	KubeletLog, KernelLog []string
}

// PodName is a pod's namespace and name.
type PodName struct{ Namespace, Name string }

// Process is one process.
type Process struct {
	PID, Parent int
	Name        string
	// Command has its credentials masked. It is empty where reading it might hang.
	// Busybox's grep turns a newline inside an argument into a break between two.
	Command []string
	// State is the letter from /proc: R, S, D, T, t, Z and so on.
	State byte
	// Init is set for PID 1 of a container's own PID namespace.
	Init bool
	// Age is how long it had run when the capture was taken.
	Age time.Duration
	// The signal masks. Pending joins the process's and its main thread's.
	Caught, Ignored, Blocked, Pending Signals
	// Threads holds those that are in state D, T or t, or that wait for FUSE or a
	// network file system. ThreadCount counts them all.
	Threads     []Thread
	ThreadCount int
	// PodUID (with dashes) and ContainerID come from its cgroup. A shim or conmon has neither.
	PodUID, ContainerID string
	// Cgroup is its cgroup's path. It names the container even where pods have no cgroups of their own.
	Cgroup string
	// Sandbox is set for a pod's pause process.
	Sandbox bool
	// Monitor is set for a containerd shim or a conmon.
	Monitor bool
	// Freezer is the folder of its cgroup in the hierarchy that can freeze it.
	Freezer string
	// Profile is its AppArmor or SELinux label, without the mode.
	Profile string
	// MountNamespace is empty for the kubelet's own.
	MountNamespace string
	// Files holds what it has open in pods' volumes, on FUSE and network file
	// systems, /dev/fuse and loop devices.
	Files []File
}

// Signals is a set of signals, as /proc writes it.
type Signals uint64

// The signals that rules ask about.
const (
	SIGKILL = 9
	SIGTERM = 15
)

// Has reports whether a signal is in the set.
func (s Signals) Has(signal int) bool { return s&(1<<(signal-1)) != 0 }

// Thread is a thread that is stopped or blocked.
type Thread struct {
	TID   int
	State byte
	Wchan string
	// Stack is the kernel stack's function names, innermost first, where it can be read.
	Stack []string
}

// Use is how a process holds a file.
type Use string

// The ways in which a process keeps a mount busy.
const (
	Descriptor Use = "descriptor"
	WorkingDir Use = "cwd"
	RootDir    Use = "root"
	Mapped     Use = "mapping"
)

// File is something that a process holds.
type File struct {
	Use Use
	// Path is as that process's mount namespace has it.
	Path string
	// MountID is the Mount.ID that it is on, in that namespace: exact for a
	// descriptor, and otherwise found from the path. It is zero when unknown.
	MountID int
	// FuseConnection is set for /dev/fuse, on kernels that tell.
	FuseConnection int
}

// Mount is one line of a mount table.
type Mount struct {
	ID, Parent   int
	Major, Minor int
	// Root is the part of the file system that is mounted, and Point is where.
	Root, Point string
	Type        string
	Source      string
	// Shared and Master are its peer group and the one that it is a slave of, or zero.
	Shared, Master int
}

// Loop is a loop device, such as /dev/loop3, and the path that backs it.
type Loop struct{ Device, File string }

// Cgroup is a cgroup that is frozen.
type Cgroup struct {
	// Path is its folder, such as /sys/fs/cgroup/freezer/kubepods/podUID.
	Path string
	// Self is set when it was frozen itself, and not through a parent.
	Self bool
}

// FuseConnection is one entry of /sys/fs/fuse/connections. Its ID is the Minor of its mounts.
type FuseConnection struct {
	ID int
	// Waiting is the least number of unanswered requests over two looks, a moment apart.
	Waiting int
}

// Engine is a kind of container runtime.
type Engine string

// The engine is empty when none was recognised.
const (
	Containerd Engine = "containerd"
	CRIO       Engine = "cri-o"
	Docker     Engine = "docker"
)

// Runtime is a node's container runtime, and how a person there talks to it.
type Runtime struct {
	Engine Engine
	// Daemons are the PIDs of its long-running processes.
	Daemons []int
	// Stop is the command that stops a container, to which its ID is appended. It
	// uses a tool that the node has, with the socket where that is not the usual one.
	// It is empty when the node has no such tool.
	Stop []string
	// Unit is the systemd unit that restarts it, such as "containerd" or "k3s".
	Unit string
}

//go:embed capture.sh
var script string

// Script returns the capture script, for sh on standard input or after -c. The
// node's Kubernetes name, which may be empty, comes back as Capture.Node.
func Script(node string) string {
	// A checkout on Windows may have given the file CRLF, which sh cannot read.
	text := strings.ReplaceAll(script, "\r\n", "\n")
	if node == "" {
		return text
	}
	return strings.Replace(text, "node=''", "node='"+escape(node)+"'", 1)
}

// PodUIDs is the set of pods that the capture shows.
func (c *Capture) PodUIDs() map[string]bool {
	uids := map[string]bool{}
	for uid := range c.Pods {
		uids[uid] = true
	}
	for _, p := range c.Processes {
		uids[p.PodUID] = true
	}
	delete(uids, "")
	return uids
}

// NamedLike compares the host's name with a node's, either of which may lack the domain.
func (c *Capture) NamedLike(node string) bool {
	hostname := strings.ToLower(c.Hostname)
	return hostname != "" && (strings.HasPrefix(node+".", hostname+".") || strings.HasPrefix(hostname, node+"."))
}
