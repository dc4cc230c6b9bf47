package stuck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/report"
)

// volumeLocation is a path on a node, read as a place in a pod's volume.
type volumeLocation struct {
	podUID, plugin, volume string
	// below is the rest of the path, and is empty for the volume's own mount point.
	below string
	// key is the path without the kubelet's root, which a container may see elsewhere.
	key string
}

// The kubelet's root differs between distributions, and the rest does not. A CSI
// volume is mounted one directory down, and a subPath under its container and index.
var volumePath = regexp.MustCompile(`/pods/([0-9a-f-]{32,36})/(?:volumes/(?:kubernetes\.io~(csi)/([^/]+)/mount|[^/]*?~?([^/~]+)/([^/]+))|volume-subpaths/([^/]+)/[^/]+/\d+)(/.*)?$`)

// A raw block device is bound to a file that is named after the pod, in its plugin's directory.
// A CSI driver publishes it at publish/VOLUME/UID, and the kubelet binds that to VOLUME/dev/UID.
var devicePath = regexp.MustCompile(`/plugins/kubernetes\.io[/~]([^/]+)/volumeDevices/(?:publish/)?(.+?)(?:/dev)?/([0-9a-f-]{32,36})$`)

func volumeAt(path string) (volumeLocation, bool) {
	if m := devicePath.FindStringSubmatch(path); m != nil {
		return volumeLocation{podUID: m[3], plugin: m[1], volume: m[2], key: m[0]}, true
	}
	m := volumePath.FindStringSubmatch(path)
	if m == nil {
		return volumeLocation{}, false
	}
	return volumeLocation{podUID: m[1], plugin: m[2] + m[4], volume: m[3] + m[5] + m[6], below: m[7], key: m[0]}, true
}

// podMount is a mount in or on one of a pod's volumes.
type podMount struct {
	capture.Mount
	volumeLocation
}

// mountsOf lists what the kubelet still has mounted for a pod, innermost first.
func (s nodeCapture) mountsOf(uid string) []podMount {
	var out []podMount
	for _, m := range slices.Backward(s.Mounts) {
		if !strings.Contains(m.Point, uid) {
			continue
		}
		if at, ok := volumeAt(m.Point); ok && at.podUID == uid {
			out = append(out, podMount{m, at})
		}
	}
	slices.SortStableFunc(out, func(a, b podMount) int { return len(b.below) - len(a.below) })
	return out
}

// stray reports whether someone other than the kubelet made the mount.
func (m podMount) stray() bool {
	return m.below != "" || m.plugin == "empty-dir" && m.Type != "tmpfs" && m.Type != "hugetlbfs"
}

func (s nodeCapture) mountsSeenBy(p *capture.Process) []capture.Mount {
	if p.MountNamespace == "" {
		return s.Mounts
	}
	return s.OtherMounts[p.MountNamespace]
}

func (s nodeCapture) mountOf(p *capture.Process, file capture.File) (capture.Mount, bool) {
	mounts := s.mountsSeenBy(p)
	if i := slices.IndexFunc(mounts, func(m capture.Mount) bool { return m.ID == file.MountID }); i >= 0 {
		return mounts[i], true
	}
	return capture.Mount{}, false
}

// mountHolder is a process, with the file by which it keeps a mount busy.
type mountHolder struct {
	*capture.Process
	file capture.File
}

// holders lists the processes that keep a mount from being unmounted. An unmount
// reaches the peers and slaves of the mount in other namespaces, and fails if one
// of those is in use. A private copy does not block it, whatever is open there.
func (s nodeCapture) holders(m podMount) []mountHolder {
	var out []mountHolder
	for _, p := range s.Processes {
		i := slices.IndexFunc(p.Files, func(file capture.File) bool {
			// The kubelet's loop device keeps the mount open for as long as anyone has the device open.
			if slices.Contains(s.Loops, capture.Loop{Device: file.Path, File: m.Point}) {
				return true
			}
			on, known := s.mountOf(p, file)
			if !known || on.Major != m.Major || on.Minor != m.Minor {
				return false
			}
			propagated := m.Shared != 0 && (on.Shared == m.Shared || on.Master == m.Shared) && strings.HasSuffix(on.Point, m.key)
			return on.ID == m.ID || p.MountNamespace != "" && propagated
		})
		if i >= 0 {
			out = append(out, mountHolder{p, p.Files[i]})
		}
	}
	return out
}

func (s nodeCapture) describeHolder(h mountHolder) report.Evidence {
	how := map[capture.Use]string{capture.Descriptor: "has %s open", capture.WorkingDir: "has its working directory in %s", capture.RootDir: "has its root directory in %s", capture.Mapped: "has %s memory-mapped"}[h.file.Use]
	text := s.nameWithPod(h.Process) + " " + fmt.Sprintf(how, shortPath(h.file.Path))
	if h.MountNamespace != "" && h.PodUID == "" {
		text += ", in a mount namespace that the node's mounts propagate to"
	}
	return s.evidencef("%s", text)
}

// releaseCommand stops every holder, with SIGTERM where that will work.
func (s nodeCapture) releaseCommand(holders []mountHolder) string {
	var term, kill []*capture.Process
	var commands []string
	for _, h := range holders {
		switch {
		// The kernel drops a SIGTERM that a container's first process has no handler for.
		case h.Init && !h.Caught.Has(capture.SIGTERM):
			commands = append(commands, s.stopCommand(h.Process))
		case h.Ignored.Has(capture.SIGTERM) || h.State == 'T':
			kill = append(kill, h.Process)
		default:
			term = append(term, h.Process)
		}
	}
	if len(kill) > 0 {
		commands = slices.Insert(commands, 0, "kill -KILL "+pids(kill))
	}
	if len(term) > 0 {
		commands = slices.Insert(commands, 0, "kill "+pids(term))
	}
	return strings.Join(commands, "; ")
}
