// Package spec reads the subject's container: its command, environment, mounts, ports, probes and memory limit.
package spec

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
)

// Mount is a volume as one container sees it.
type Mount struct {
	*corev1.VolumeMount
	Volume *corev1.Volume
}

// Mounts lists the volumes that the container mounts.
func Mounts(p *rule.Pass) []Mount {
	var out []Mount
	for i := range p.Container.VolumeMounts {
		m := &p.Container.VolumeMounts[i]
		if j := slices.IndexFunc(p.Pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name }); j >= 0 {
			out = append(out, Mount{m, &p.Pod.Spec.Volumes[j]})
		}
	}
	return out
}

// AbsolutePath resolves a path from a log against the container's working directory, where that is known.
func AbsolutePath(p *rule.Pass, file string) string {
	if file != "" && !path.IsAbs(file) && p.Container.WorkingDir != "" {
		return path.Join(p.Container.WorkingDir, file)
	}
	return file
}

// MountAt returns the innermost mount that holds a path.
func MountAt(p *rule.Pass, file string) (found Mount, ok bool) {
	file = path.Clean(AbsolutePath(p, file))
	for _, m := range Mounts(p) {
		at := path.Clean(m.MountPath)
		if (file == at || strings.HasPrefix(file, strings.TrimSuffix(at, "/")+"/")) && (!ok || len(at) > len(path.Clean(found.MountPath))) {
			found, ok = m, true
		}
	}
	return found, ok
}

// WritableDir is where to mount a volume so that a path can be written. A program that creates a directory may fail if it already exists, so
// the volume goes on the parent, unless that is the root.
func WritableDir(file string) string {
	if dir := path.Dir(file); dir != "/" {
		return dir
	}
	return file
}

// LikeliestDataVolume picks, for a write with no full path, a PVC, or else a volume with a size limit, or else any that is writable.
func LikeliestDataVolume(p *rule.Pass) (Mount, bool) {
	writable := slices.DeleteFunc(Mounts(p), func(m Mount) bool {
		return m.ReadOnly || m.Volume.Projected != nil || m.Volume.DownwardAPI != nil || len(ConfigSources(m.Volume)) > 0
	})
	for _, fits := range []func(Mount) bool{
		func(m Mount) bool { return kube.ClaimOf(p.Pod, m.Volume) != "" },
		func(m Mount) bool { return m.Volume.EmptyDir != nil && m.Volume.EmptyDir.SizeLimit != nil },
		func(Mount) bool { return true },
	} {
		if i := slices.IndexFunc(writable, fits); i >= 0 {
			return writable[i], true
		}
	}
	return Mount{}, false
}
