package crash

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/report"
)

var (
	nodeShortage = regexp.MustCompile(`low on resource: \[?([\w-]+)|had condition: \[?(\w+)`)
	fullEmptyDir = regexp.MustCompile(`EmptyDir volume "([^"]+)" exceeds the limit "([^"]+)"`)
)

var evicted = &rule.Cause{
	ID: "evicted",
	Doc: rule.Doc{
		Title: "Evicted: the kubelet stopped the pod to protect the node",
		Meaning: `The pod shows Evicted, Error or ContainerStatusUnknown. Exit code 137 makes this look like a crash. The node was low on memory, disk space or
			process IDs, or the pod exceeded a limit on its local storage. An evicted pod is never restarted, and stays as a record.`,
		Confirm:  `The pod's status has the reason Evicted, and its message names the resource.`,
		Fix:      `Raise the limit that the pod exceeded. Or set its requests to what it really uses, so that it is scheduled on a node with enough room.`,
		Statuses: []string{"Evicted", "Error", "ContainerStatusUnknown", "Completed"},
	},
	On: rule.PodFailed,
	Check: func(p *rule.Pass) {
		if p.Pod.Status.Reason != "Evicted" {
			return
		}
		message, node := p.Pod.Status.Message, p.Pod.Spec.NodeName
		f := rule.Finding{Confidence: report.Confirmed, Summary: "the kubelet on " + cmp.Or(node, "its node") + " evicted the pod"}
		f.AddEvidence(p.Evidencef("status", "%s", cmp.Or(message, "reason Evicted")))
		if m := fullEmptyDir.FindStringSubmatch(message); m != nil {
			f.Summary = "evicted because emptyDir " + m[1] + " exceeded its sizeLimit of " + m[2]
			f.AddFix(fix.Text("Raise the sizeLimit of volume %s, or write less data to it.", m[1]))
		} else if m := nodeShortage.FindStringSubmatch(message); m != nil {
			f.Summary, f.Culprit = "evicted because node "+node+" was low on "+strings.TrimSuffix(m[1]+m[2], "Pressure"), evidence.Nodes.Ref("", node)
			f.AddFix(fix.Kubectl(p, "Free that resource on the node, and set the requests of its pods to what they really use:", "", "describe", "node", node))
		} else {
			if strings.Contains(message, "ephemeral") {
				f.Summary = "evicted for exceeding the ephemeral-storage limit"
			}
			f.AddFix(fix.Text("If the eviction message names a limit, raise that limit or make the pod use less."))
		}
		p.Report(f)
	},
}
