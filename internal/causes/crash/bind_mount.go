package crash

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/report"
)

// bindFailures match the errors for a volume that is ready on the node but cannot be mounted into the container.
var bindFailures = []*regexp.Regexp{
	// runc
	regexp.MustCompile(`error mounting \\?"(?P<source>[^"\\]*)\\?" to rootfs at \\?"(?P<target>[^"\\]+)`),
	// crun
	regexp.MustCompile("(?:move )?mount (?:`(?P<source>[^`]*)` )?to `(?P<target>[^`]+)`"),
	regexp.MustCompile("(?:open mount target|creating) `(?P<target>/[^`]+)`"),
	// containerd, which creates a hostPath that does not exist
	regexp.MustCompile(`failed to generate spec: .*failed to (?:mkdir|stat) "(?P<source>[^"]+)"`),
	// The kubelet
	regexp.MustCompile(`failed to prepare subPath for volumeMount "(?P<volume>[^"]+)"`),
}

// volumeDir is where the kubelet keeps a volume, or a subPath of it.
var volumeDir = regexp.MustCompile(`/pods/[^/]+/(?:volume-subpaths|volumes/[^/]+)/([^/]+)`)

func checkBindMount(p *rule.Pass) {
	message := lastrun.RuntimeMessage(p)
	for _, failure := range bindFailures {
		m := failure.FindStringSubmatch(message)
		if m == nil {
			continue
		}
		part := func(name string) string {
			if i := failure.SubexpIndex(name); i >= 0 {
				return m[i]
			}
			return ""
		}
		f := rule.Finding{Confidence: report.Likely, FromStatus: lastrun.MessageInStatus(p)}
		f.Summary = "the container runtime cannot mount " + describeBind(p, part("volume"), part("source"), part("target"))
		_, rest, _ := strings.Cut(message, m[0])
		f.AddEvidence(p.Evidencef("runtime", "%s", strings.TrimSpace(m[0]+rest)))
		if strings.Contains(strings.ToLower(message), "not a directory") {
			f.AddFix(fix.Text("Mount a file on a file, and a directory on a directory. Check the subPath: one that is not in the volume is created as a directory."))
		} else {
			f.AddFix(fix.Text("Correct the volume's mountPath, subPath or hostPath."))
		}
		p.Report(f)
		return
	}
}

// describeBind names a mount by whichever of its volume, its path on the node and its path in the container are known.
func describeBind(p *rule.Pass, volume, source, target string) string {
	// crun gives the target without its first slash, or as a file descriptor.
	if target = path.Join("/", target); target == "/" || strings.HasPrefix(target, "/proc/self/fd/") {
		target = ""
	}
	if at, ok := spec.MountAt(p, target); ok {
		return fmt.Sprintf("volume %s at %s", at.Name, at.MountPath)
	}
	for _, m := range spec.Mounts(p) {
		if host := m.Volume.HostPath; host != nil && path.Clean(host.Path) == source {
			return fmt.Sprintf("volume %s at %s", m.Name, m.MountPath)
		}
	}
	if m := volumeDir.FindStringSubmatch(source); m != nil {
		volume = m[1]
	}
	what := cmp.Or(source, "a volume (the error does not say which)")
	if volume != "" {
		what = "volume " + volume
	}
	if target != "" {
		what += " at " + target
	}
	return what
}
