package crash

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var (
	failedVolume  = regexp.MustCompile(`(?s)for volume(?:Mount)? "([^"]+)" ?:? ?(.*)|unmounted volumes=\[(\S+?)[ \]]`)
	onlyTimedOut  = regexp.MustCompile(`^Unable to (attach or )?mount volumes.*(timed out waiting|deadline exceeded)`)
	heldElsewhere = regexp.MustCompile(`Multi-Attach error|already (?:exclusively )?attached|is already used by`)
)

var mountFailed = &rule.Cause{
	ID: "mount-failed",
	Doc: rule.Doc{
		Title: "A volume cannot be attached or mounted",
		Meaning: `The pod stays in ContainerCreating. When the volume is still attached to another node for a pod that will not
			go, this pod is a victim, and is reported under that pod's cause.`,
		Confirm:  `A FailedMount or FailedAttachVolume Event names the volume; the later, general time-out is passed over. Or the runtime cannot bind it into the container.`,
		Fix:      `Correct what the error names, or deal with the pod that holds the volume.`,
		Statuses: []string{"ContainerCreating", "CreateContainerError", "RunContainerError"},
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
		if heldElsewhere.MatchString(e.Message) {
			findVolumeHolders(p, &f, volume)
		} else {
			f.AddFix(fix.Text("Correct what the error names; the kubelet retries by itself."))
		}
		p.Report(f)
	},
}

func findVolumeHolders(p *rule.Pass, f *rule.Finding, volume string) {
	for i := range p.Pod.Spec.Volumes {
		claim := kube.ClaimOf(p.Pod, &p.Pod.Spec.Volumes[i])
		if claim == "" {
			continue
		}
		for _, other := range evidence.Seen(kube.PodsUsing(p, p.Pod.Namespace, claim)) {
			if node := other.Spec.NodeName; node != "" && node != p.Pod.Spec.NodeName && (!podstate.Terminal(other) || other.DeletionTimestamp != nil) {
				f.Upstream = append(f.Upstream, other)
				f.Summary = fmt.Sprintf("claim %s is still attached to %s, for pod %s", claim, node, other.Name)
				f.Culprit = evidence.Claims.Ref(p.Pod.Namespace, claim)
			}
		}
	}
	if len(f.Upstream) == 0 {
		f.AddFix(fix.Kubectl(p, "Find the node that "+volume+" is still attached to:", "", "get", "volumeattachments"))
		return
	}
	f.AddFix(fix.Text("Let %s go first. Such a volume needs the Recreate strategy.", f.Upstream[0].Name))
}
