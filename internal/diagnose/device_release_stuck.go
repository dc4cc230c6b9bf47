package diagnose

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/report"
)

var (
	failedUnprepare = regexp.MustCompile(`((?:unprepare dynamic resources|NodeUnprepareResources|failed to get gRPC client for driver).*?)(?:" \w+=|$)`)
	deviceDriver    = regexp.MustCompile(`(?:DRA driver|for driver|plugin name) "?([\w.-]+\w)`)
)

var deviceReleaseStuck = &Cause{
	ID: "device-release-stuck",
	Doc: Doc{
		Title: "A DRA driver does not release the pod's claim",
		Meaning: `The kubelet waits, on purpose, until the driver on the node has unprepared the pod's devices.
			The driver is stopped, uninstalled or failing.`,
		Confirm: `The pod has resource claims, its containers have stopped, and its phase is not terminal. The kubelet's log confirms it.`,
		Fix:     `Restore the driver on that node. The kubelet retries by itself.`,
	},
	On:       deleting,
	Explains: append([]report.Cause{"runtime-hung"}, nodeCauses...),
	Check: func(p *Pass) {
		if len(p.pod.Spec.ResourceClaims) == 0 || !p.stuckOnNode() || p.stage == report.Volumes {
			return
		}
		drivers := p.deviceDrivers()
		f := Finding{Confidence: report.Likely}
		if said := p.kubeletSaid(failedUnprepare); said != nil {
			f.Confidence = report.Confirmed
			f.prove(p.quoteKubelet("%s", said[1]))
			if m := deviceDriver.FindStringSubmatch(said[0]); m != nil {
				drivers = []string{m[1]}
			}
		} else if p.stage != report.Network || p.lastEvent(p.pod, saying("FailedKillPod", "")) != nil {
			return
		}
		who := "its DRA driver"
		if len(drivers) > 0 {
			who = "DRA driver " + phrase.List(drivers)
			f.Culprit = report.Ref{Kind: "DeviceDriver", Name: drivers[0]}
		}
		f.Summary = fmt.Sprintf("%s on %s does not release its devices", who, p.pod.Spec.NodeName)
		f.prove(p.here("spec", "it has the resource claim %s", p.pod.Spec.ResourceClaims[0].Name))
		f.advise(step("Restore the driver on %s; the kubelet retries by itself.", p.pod.Spec.NodeName))
		p.Report(f)
	},
}

// deviceDrivers names the drivers of the devices that the pod's claims were given.
func (p *Pass) deviceDrivers() []string {
	var claims []*string
	for _, c := range p.pod.Spec.ResourceClaims {
		claims = append(claims, c.ResourceClaimName)
	}
	for _, c := range p.pod.Status.ResourceClaimStatuses {
		claims = append(claims, c.ResourceClaimName)
	}
	var drivers []string
	for _, name := range claims {
		if name == nil {
			continue
		}
		if claim, ok := evidence.ResourceClaims.Get(p.Reader, p.pod.Namespace, *name).Get(); ok && claim.Status.Allocation != nil {
			for _, device := range claim.Status.Allocation.Devices.Results {
				drivers = append(drivers, device.Driver)
			}
		}
	}
	slices.Sort(drivers)
	return slices.Compact(drivers)
}
