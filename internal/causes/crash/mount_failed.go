package crash

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var (
	failedVolume      = regexp.MustCompile(`(?s)for volume(?:Mount)? "([^"]+)" ?:? ?(.*)|unmounted volumes=\[(\S+?)[ \]]`)
	onlyTimedOut      = regexp.MustCompile(`^Unable to (attach or )?mount volumes.*(timed out waiting|deadline exceeded)`)
	attachedElsewhere = regexp.MustCompile(`Multi-Attach error|already (?:exclusively )?attached|is already used by`)
)

var mountFailed = &rule.Cause{
	ID: "mount-failed",
	Doc: rule.Doc{
		Title: "FailedMount: a volume cannot be attached or mounted",
		Meaning: `The pod stays in ContainerCreating, or its container fails to start. After a Multi-Attach error, the volume is still attached to another
			node. If the pod that uses it there is stuck, this pod is reported under that pod's cause.`,
		Confirm: `A FailedMount or FailedAttachVolume Event names the volume; the general timeout that follows it is ignored. Or the container runtime cannot
			mount the volume into the container.`,
		Fix:      `Fix the problem in the quoted error. If another pod still uses the volume, that pod must stop first.`,
		Statuses: []string{"ContainerCreating", "CreateContainerConfigError", "CreateContainerError", "RunContainerError", "StartError", "CrashLoopBackOff"},
	},
	On:         rule.Pending | rule.CannotStart | rule.Crashing,
	SpecFields: specdiff.Mounts,
	Check: func(p *rule.Pass) {
		if p.Container != nil {
			checkBindMount(p)
			return
		}
		last := lastStartFailure(p)
		if p.MayBeHealthy || last == nil || !slices.Contains(mountReasons, last.Reason) {
			return
		}
		e := cmp.Or(kube.LastEvent(p, p.Pod, func(e *corev1.Event) bool {
			return slices.Contains(mountReasons, e.Reason) && !onlyTimedOut.MatchString(kube.EventMessage(e))
		}), last)
		volume, reason := "a volume", kube.EventMessage(e)
		if m := failedVolume.FindStringSubmatch(reason); m != nil {
			volume, reason = "volume "+m[1]+m[3], cmp.Or(m[2], reason)
		}
		f := rule.Finding{Confidence: report.Likely, Summary: fmt.Sprintf("%s cannot be mounted on %s", volume, p.Pod.Spec.NodeName)}
		if e.Reason == "FailedAttachVolume" {
			f.Summary = fmt.Sprintf("%s cannot be attached to %s", volume, p.Pod.Spec.NodeName)
		}
		f.AddEvidence(p.Evidencef("event", "%s", reason))
		if attachedElsewhere.MatchString(e.Message) {
			findOtherVolumeUsers(p, &f, volume)
		} else {
			f.AddFix(fix.Text("Fix the problem in the quoted Event. The kubelet retries by itself."))
		}
		p.Report(f)
	},
}

func findOtherVolumeUsers(p *rule.Pass, f *rule.Finding, volume string) {
	for i := range p.Pod.Spec.Volumes {
		claim := kube.ClaimOf(p.Pod, &p.Pod.Spec.Volumes[i])
		if claim == "" {
			continue
		}
		for _, other := range evidence.Seen(kube.PodsUsing(p, p.Pod.Namespace, claim)) {
			if node := other.Spec.NodeName; node != "" && node != p.Pod.Spec.NodeName && (!podstate.Terminal(other) || other.DeletionTimestamp != nil) {
				f.Upstream = append(f.Upstream, other)
				f.Summary = fmt.Sprintf("PVC %s is still attached to %s, for pod %s", claim, node, other.Name)
				f.Culprit = evidence.PVCs.Ref(p.Pod.Namespace, claim)
			}
		}
	}
	if len(f.Upstream) == 0 {
		f.AddFix(fix.Kubectl(p, "Find the node that "+volume+" is still attached to:", "", "get", "volumeattachments"))
		return
	}
	f.AddFix(fix.Text("Pod %s must stop first. For a volume that only one node can attach, give a Deployment the Recreate strategy.", f.Upstream[0].Name))
}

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
