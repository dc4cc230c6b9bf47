package capture

import (
	"maps"
	"slices"
	"strings"
)

// parseMount reads a line of mountinfo without its last field. The reader in
// moby/sys/mountinfo builds only for Linux, and gives up at the first bad line.
func parseMount(line string) (Mount, bool) {
	before, after, _ := strings.Cut(line, " - ")
	f := fields(before)
	kind, source, _ := strings.Cut(after, " ")
	if len(f) < 6 || kind == "" {
		return Mount{}, false
	}
	ok := true
	integer := func(text string) int {
		n, _, valid := number(text)
		ok = ok && valid
		return n
	}
	major, minor, _ := strings.Cut(f[2], ":")
	m := Mount{
		ID: integer(f[0]), Parent: integer(f[1]), Major: integer(major), Minor: integer(minor),
		Root: unescape(f[3]), Point: unescape(f[4]), Type: unescape(kind), Source: unescape(source),
	}
	for _, optional := range f[6:] {
		switch key, value, _ := strings.Cut(optional, ":"); key {
		case "shared":
			m.Shared = integer(value)
		case "master":
			m.Master = integer(value)
		}
	}
	return m, ok
}

// placeMounts files each table under its namespace, and each path under its mount.
func (p *parser) placeMounts() {
	p.Mounts = p.tables[p.kubelet]
	if len(p.Mounts) == 0 && len(p.Problems) == 0 {
		p.problem("the kubelet's mounts could not be read")
	}
	own := p.namespaces[p.kubelet]
	for _, pid := range slices.Sorted(maps.Keys(p.tables)) {
		if space := p.namespaces[pid]; space != "" && space != own {
			p.OtherMounts[space] = p.tables[pid]
		}
	}
	for _, process := range p.Processes {
		table := p.Mounts
		if space := p.namespaces[process.PID]; space != "" && space != own {
			process.MountNamespace, table = space, p.OtherMounts[space]
		}
		for i, file := range process.Files {
			if file.Use != Descriptor {
				process.Files[i].MountID = mountOf(table, file.Path)
			}
		}
	}
}

// mountOf finds the deepest mount above a path. Of two at one point, the later covers the earlier.
func mountOf(table []Mount, path string) int {
	var best Mount
	for _, m := range table {
		if within(path, m.Point) && len(m.Point) >= len(best.Point) {
			best = m
		}
	}
	return best.ID
}

func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || rest[0] == '/')
}
