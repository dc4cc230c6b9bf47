package capture

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// The systemd driver writes a UID with underscores. A static pod's is a bare hash.
	podCgroup = regexp.MustCompile(`[/-]pod([0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[0-9a-f]{32})(?:\.slice)?(?:$|[/:])`)
	// What follows the pod: ID, crio-ID, cri-containerd-ID.scope, cri-containerd:ID and the like.
	containerCgroup = regexp.MustCompile(`^([a-z-]+[-:])?([0-9a-f]{64})(?:\.scope)?(?:$|/)`)
	// The kubelet names a link POD_NAMESPACE_CONTAINER-ID.log.
	containerLog = regexp.MustCompile(`_([^_]+)-([0-9a-f]{64})\.log$`)
)

// readFrozen reads "/FOLDER/FILE:VALUE", which is only there for a cgroup that is not thawed.
func (p *parser) readFrozen(data string) bool {
	folder, last := path.Split(data)
	switch file, _, _ := strings.Cut(last, ":"); file {
	case "freezer.self_freezing", "cgroup.freeze":
		p.frozen[folder] = true
	case "freezer.state", "cgroup.events":
		if !p.frozen[folder] {
			p.frozen[folder] = false
		}
	default:
		return false
	}
	return true
}

// placeCgroups gives each process its cgroup's folder, its pod and its container.
func (p *parser) placeCgroups() {
	for _, folder := range slices.Sorted(maps.Keys(p.frozen)) {
		p.Frozen = append(p.Frozen, Cgroup{Path: path.Join(p.hierarchy, folder), Self: p.frozen[folder]})
	}
	p.OwnPod, _ = owner(p.ownFolder)
	mountRoot := "/"
	for _, m := range p.Mounts {
		if m.Point == p.hierarchy && strings.HasPrefix(m.Type, "cgroup") {
			mountRoot = m.Root
		}
	}
	for _, process := range p.Processes {
		if cgroup, ok := p.cgroups[process.PID]; ok {
			if folder, found := p.folderOf(cgroup, mountRoot); found {
				cgroup, process.Freezer = folder, path.Join(p.hierarchy, folder)
			}
			process.Cgroup = cgroup
			process.PodUID, process.ContainerID = owner(cgroup)
		}
		// The kernel cuts a name at 15 bytes. A workload may take such a name too, but it is in a container.
		if process.ContainerID == "" && (process.Name == "containerd-shim" || process.Name == "conmon" || process.Name == "conmonrs") {
			process.Monitor, process.PodUID = true, ""
		}
	}
}

// folderOf turns a path from /proc/PID/cgroup, which is relative to the script's cgroup
// namespace, into one below the hierarchy's mount. It fails for a cgroup outside the mount.
func (p *parser) folderOf(cgroup, mountRoot string) (string, bool) {
	from, folder := mountRoot, ""
	if p.ownFolder != "" && p.ownCgroup != "" && !within(p.ownCgroup, "/..") {
		from, folder = p.ownCgroup, p.ownFolder
	}
	split := func(s string) []string { return strings.FieldsFunc(s, func(r rune) bool { return r == '/' }) }
	up, down := split(from), split(cgroup)
	for len(up) > 0 && len(down) > 0 && up[0] == down[0] {
		up, down = up[1:], down[1:]
	}
	if slices.Contains(up, "..") {
		return "", false
	}
	joined := path.Join(".", folder, strings.Repeat("../", len(up)), path.Join(down...))
	return path.Join("/", joined), !within(joined, "..")
}

// owner finds the outermost pod in a cgroup's path, since a pod may run a cluster of its own.
func owner(cgroup string) (podUID, containerID string) {
	at := podCgroup.FindStringSubmatchIndex(cgroup)
	if at == nil {
		return "", ""
	}
	if m := containerCgroup.FindStringSubmatch(cgroup[at[1]:]); m != nil {
		if strings.Contains(m[1], "conmon") {
			return "", ""
		}
		containerID = m[2]
	}
	return strings.ReplaceAll(cgroup[at[2]:at[3]], "_", "-"), containerID
}
