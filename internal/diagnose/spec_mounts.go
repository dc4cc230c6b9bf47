package diagnose

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// mount is a volume as one container sees it.
type mount struct {
	*corev1.VolumeMount
	volume *corev1.Volume
}

func (p *Pass) mounts() []mount {
	var out []mount
	for i := range p.container.VolumeMounts {
		m := &p.container.VolumeMounts[i]
		if j := slices.IndexFunc(p.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name }); j >= 0 {
			out = append(out, mount{m, &p.pod.Spec.Volumes[j]})
		}
	}
	return out
}

// absolute resolves a path from a log against the container's working directory, where that is known.
func (p *Pass) absolute(file string) string {
	if file != "" && !path.IsAbs(file) && p.container.WorkingDir != "" {
		return path.Join(p.container.WorkingDir, file)
	}
	return file
}

// mountAt returns the innermost mount that holds a path.
func (p *Pass) mountAt(file string) (found mount, ok bool) {
	file = path.Clean(p.absolute(file))
	for _, m := range p.mounts() {
		at := path.Clean(m.MountPath)
		if (file == at || strings.HasPrefix(file, strings.TrimSuffix(at, "/")+"/")) && (!ok || len(at) > len(path.Clean(found.MountPath))) {
			found, ok = m, true
		}
	}
	return found, ok
}

// writableDir is where a volume would let a write through. A program that makes
// a directory may fail if it finds one, so the volume goes on the parent, unless
// that is the root.
func writableDir(file string) string {
	if dir := path.Dir(file); dir != "/" {
		return dir
	}
	return file
}

// likeliestDataVolume picks, for a write with no full path, a claim, or else a volume with a size limit, or else any that is writable.
func (p *Pass) likeliestDataVolume() (mount, bool) {
	writable := slices.DeleteFunc(p.mounts(), func(m mount) bool {
		return m.ReadOnly || m.volume.Projected != nil || m.volume.DownwardAPI != nil || len(configSources(m.volume)) > 0
	})
	for _, fits := range []func(mount) bool{
		func(m mount) bool { return claimOf(p.pod, m.volume) != "" },
		func(m mount) bool { return m.volume.EmptyDir != nil && m.volume.EmptyDir.SizeLimit != nil },
		func(mount) bool { return true },
	} {
		if i := slices.IndexFunc(writable, fits); i >= 0 {
			return writable[i], true
		}
	}
	return mount{}, false
}
