package stuck

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var (
	failedUnprepare = regexp.MustCompile(`((?:unprepare dynamic resources|NodeUnprepareResources|failed to get gRPC client for driver).*?)(?:" \w+=|$)`)
	// stopFailure matches the whole of a line on any step of the kubelet's attempt to stop a pod.
	stopFailure   = regexp.MustCompile(`(?s).*(?:KillPodSandboxError|KillContainerError|` + failedUnprepare.String() + `).*`)
	failedPrepare = regexp.MustCompile(`(?i)\bprepare dynamic resources|NodePrepareResources`)
	deviceDriver  = regexp.MustCompile(`(?:DRA driver|for driver|plugin name) "?([\w.-]+\w)`)
)

var deviceReleaseStuck = &rule.Cause{
	ID: "device-release-stuck",
	Doc: rule.Doc{
		Title: "A DRA driver does not release the pod's devices",
		Meaning: `The pod stays in Terminating. It uses devices, such as GPUs, through Dynamic Resource Allocation (DRA). The kubelet deliberately waits until
			the driver on the node has released them (NodeUnprepareResources). The driver is stopped, uninstalled or failing.`,
		Confirm: `The pod has a ResourceClaim, or an extended resource that DRA provides. Its containers have stopped, but its phase is not yet Succeeded or
			Failed. An error in the kubelet's log confirms the cause.`,
		Fix:      `Get the driver running on that node again. The kubelet retries by itself.`,
		Statuses: []string{"Terminating"},
	},
	On:       rule.Terminating,
	Explains: append([]report.Cause{"runtime-hung"}, nodeCauses...),
	Check: func(p *rule.Pass) {
		if !stuckOnNode(p) || p.Stage == report.Volumes {
			return
		}
		claims, drivers := deviceClaims(p), deviceDrivers(p)
		f := rule.Finding{Confidence: report.Likely}
		switch failure := unprepareFailure(p); {
		case failure != nil:
			f.Confidence = report.Confirmed
			f.AddEvidence(quoteKubelet(p, "%s", failure[1]))
			if m := deviceDriver.FindStringSubmatch(failure[0]); m != nil {
				drivers = []string{m[1]}
			}
		case len(claims) == 0 || p.Stage != report.Network && !staleStatus(p) || kube.LastEvent(p, p.Pod, kube.EventWith("FailedKillPod", "")) != nil:
			return
		// The kubelet removes the sandbox first, and only the runtime or an Event can show whether that worked.
		case !kube.PodEvents(p, p.Pod).Present() || !podInRuntime(p).Absent():
			f.Confidence = report.Possible
		}
		who := "the DRA driver"
		if len(drivers) > 0 {
			who = "DRA driver " + phrase.List(drivers)
			f.Culprit = report.Ref{Kind: "DeviceDriver", Name: drivers[0]}
		}
		f.Summary = fmt.Sprintf("%s on %s does not release the pod's devices", who, p.Pod.Spec.NodeName)
		if len(claims) > 0 {
			f.AddEvidence(p.Evidencef("spec", "the pod has resource claim %s", claims[0]))
		}
		f.AddFix(fix.Text("Get the driver running on %s again. The kubelet retries by itself.", p.Pod.Spec.NodeName))
		p.Report(f)
	},
}

// unprepareFailure returns the kubelet's error on releasing the pod's devices, if that is where its latest attempt failed.
func unprepareFailure(p *rule.Pass) []string {
	last := matchKubeletLog(p, stopFailure)
	if last == nil || failedPrepare.MatchString(last[0]) {
		return nil
	}
	return failedUnprepare.FindStringSubmatch(last[0])
}

// deviceClaims names the pod's resource claims. The one that the scheduler makes for extended resources is only in the status.
func deviceClaims(p *rule.Pass) []string {
	var names []string
	for _, c := range p.Pod.Spec.ResourceClaims {
		names = append(names, c.Name)
	}
	if extended := p.Pod.Status.ExtendedResourceClaimStatus; extended != nil {
		names = append(names, extended.ResourceClaimName)
	}
	return names
}

// deviceDrivers names the drivers of the devices that the pod's claims were given.
func deviceDrivers(p *rule.Pass) []string {
	var claims []*string
	for _, c := range p.Pod.Spec.ResourceClaims {
		claims = append(claims, c.ResourceClaimName)
	}
	for _, c := range p.Pod.Status.ResourceClaimStatuses {
		claims = append(claims, c.ResourceClaimName)
	}
	if extended := p.Pod.Status.ExtendedResourceClaimStatus; extended != nil {
		claims = append(claims, &extended.ResourceClaimName)
	}
	var drivers []string
	for _, name := range claims {
		if name == nil {
			continue
		}
		if claim, ok := evidence.ResourceClaims.Get(p.Reader, p.Pod.Namespace, *name).Get(); ok && claim.Status.Allocation != nil {
			for _, device := range claim.Status.Allocation.Devices.Results {
				drivers = append(drivers, device.Driver)
			}
		}
	}
	slices.Sort(drivers)
	return slices.Compact(drivers)
}
