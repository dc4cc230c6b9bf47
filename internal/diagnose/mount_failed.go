package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var (
	failedVolume  = regexp.MustCompile(`(?s)for volume(?:Mount)? "([^"]+)" ?:? ?(.*)|unmounted volumes=\[(\S+?)[ \]]`)
	onlyTimedOut  = regexp.MustCompile(`^Unable to (attach or )?mount volumes.*(timed out waiting|deadline exceeded)`)
	heldElsewhere = regexp.MustCompile(`Multi-Attach error|already (?:exclusively )?attached|is already used by`)
)

var mountFailed = &Cause{
	ID: "mount-failed",
	Doc: Doc{
		Title: "A volume cannot be attached or mounted",
		Meaning: `The pod stays in ContainerCreating. When the volume is still attached to another node for a pod that will not
			go, this pod is a victim, and is reported under that pod's cause.`,
		Confirm: `A FailedMount or FailedAttachVolume Event names the volume; the later, general time-out is passed over. Or the runtime cannot bind it into the container.`,
		Fix:     `Correct what the error names, or deal with the pod that holds the volume.`,
	},
	On: stalled | unstartable | crashing,
	Check: func(p *Pass) {
		if p.container != nil {
			p.checkBindMount()
			return
		}
		last := p.lastStartFailure()
		if p.tentative || last == nil || !slices.Contains(mountReasons, last.Reason) {
			return
		}
		e := cmp.Or(p.lastEvent(p.pod, func(e *corev1.Event) bool {
			return slices.Contains(mountReasons, e.Reason) && !onlyTimedOut.MatchString(messageOf(e))
		}), last)
		volume, reason := "a volume", messageOf(e)
		if m := failedVolume.FindStringSubmatch(reason); m != nil {
			volume, reason = "volume "+m[1]+m[3], cmp.Or(m[2], reason)
		}
		f := Finding{Confidence: report.Likely, Summary: fmt.Sprintf("%s cannot be mounted on %s", volume, p.pod.Spec.NodeName)}
		if e.Reason == "FailedAttachVolume" {
			f.Summary = fmt.Sprintf("%s cannot be attached to %s", volume, p.pod.Spec.NodeName)
		}
		f.prove(p.here("event", "%s", reason))
		if heldElsewhere.MatchString(e.Message) {
			p.findVolumeHolders(&f, volume)
		} else {
			f.advise(step("Correct what the error names; the kubelet retries by itself."))
		}
		p.Report(f)
	},
}

func (p *Pass) findVolumeHolders(f *Finding, volume string) {
	for i := range p.pod.Spec.Volumes {
		claim := claimOf(p.pod, &p.pod.Spec.Volumes[i])
		if claim == "" {
			continue
		}
		for _, other := range evidence.Seen(p.podsUsing(p.pod.Namespace, claim)) {
			if node := other.Spec.NodeName; node != "" && node != p.pod.Spec.NodeName && (!podstate.Terminal(other) || other.DeletionTimestamp != nil) {
				f.Upstream = append(f.Upstream, other)
				f.Summary = fmt.Sprintf("claim %s is still attached to %s, for pod %s", claim, node, other.Name)
				f.Culprit = evidence.Claims.Ref(p.pod.Namespace, claim)
			}
		}
	}
	if len(f.Upstream) == 0 {
		f.advise(p.kubectl("Find the node that "+volume+" is still attached to:", "", "get", "volumeattachments"))
		return
	}
	f.advise(step("Let %s go first. Such a volume needs the Recreate strategy.", f.Upstream[0].Name))
}
