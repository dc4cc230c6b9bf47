package stuck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var (
	unregisteredDriver = regexp.MustCompile(`Un(?:mount|map).*(driver name (\S+) not found in the list of registered CSI drivers)`)
	deadDriverSocket   = regexp.MustCompile(`Un(?:mount|map).*kubernetes\.io/csi.*(dial unix \S+ connect: (?:connection refused|no such file or directory))`)
)

var csiDriverMissing = &rule.Cause{
	ID: "csi-driver-missing",
	Doc: rule.Doc{
		Title: "The volume's CSI driver is not on that node",
		Meaning: `Only the driver's node plugin can unmount the volume. It was evicted or uninstalled before the
			pod, or has lost its registration with the kubelet.`,
		Confirm:  `The node's CSINode lacks the driver of one of the pod's volumes, inline or claimed. The kubelet's log confirms it, and also shows a dead socket.`,
		Fix:      `Put the node plugin back on that node, or restart it. In a drain, evict it last.`,
		Statuses: []string{"Terminating", "Completed", "Error"},
	},
	On:       rule.Terminating,
	Explains: nodeCauses,
	Check: func(p *rule.Pass) {
		if p.Stage != report.Volumes || !stuckOnNode(p) {
			return
		}
		node := p.Pod.Spec.NodeName
		volumes := csiVolumes(p)
		said := matchKubeletLog(p, unregisteredDriver)
		if said != nil && !slices.ContainsFunc(volumes, func(v csiVolume) bool { return v.driver == said[2] }) {
			volumes = append(volumes, csiVolume{driver: said[2]})
		}
		for _, v := range volumes {
			f := rule.Finding{
				Confidence: report.Likely, Summary: fmt.Sprintf("CSI driver %s is not on %s to unmount it", v.driver, node),
				Culprit: report.Ref{APIGroup: storagev1.GroupName, Kind: "CSIDriver", Name: v.driver},
			}
			registry := evidence.CSINodes.Get(p.Reader, "", node)
			csiNode, read := registry.Get()
			listed := read && slices.ContainsFunc(csiNode.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Name == v.driver })
			switch dead := matchKubeletLog(p, deadDriverSocket); {
			case !listed && said != nil && said[2] == v.driver:
				f.AddEvidence(quoteKubelet(p, "%s", said[1]))
				if !registry.Unknown() {
					f.Confidence = report.Confirmed
				}
			case !listed && !registry.Unknown():
				f.AddEvidence(rule.NewEvidence("csinode", node, "%s is not registered on %s", v.driver, node))
			case dead != nil && (len(volumes) == 1 || strings.Contains(dead[0], v.driver)):
				f.AddEvidence(quoteKubelet(p, "%s", dead[1]))
			default:
				continue
			}
			if v.name != "" {
				f.AddEvidence(p.Evidencef("spec", "volume %s belongs to %s", v.name, v.driver))
			}
			f.AddFix(fix.Text("Put the driver's node plugin back on %s; the kubelet retries.", node))
			p.Report(f)
			return
		}
	},
}

type csiVolume struct{ name, driver string }

func csiVolumes(p *rule.Pass) []csiVolume {
	var out []csiVolume
	for i := range p.Pod.Spec.Volumes {
		v := &p.Pod.Spec.Volumes[i]
		if v.CSI != nil {
			out = append(out, csiVolume{v.Name, v.CSI.Driver})
		}
		name := kube.ClaimOf(p.Pod, v)
		if name == "" {
			continue
		}
		if claim, ok := evidence.Claims.Get(p.Reader, p.Pod.Namespace, name).Get(); ok && claim.Spec.VolumeName != "" {
			if pv, ok := evidence.Volumes.Get(p.Reader, "", claim.Spec.VolumeName).Get(); ok && pv.Spec.CSI != nil {
				out = append(out, csiVolume{v.Name, pv.Spec.CSI.Driver})
			}
		}
	}
	return out
}
