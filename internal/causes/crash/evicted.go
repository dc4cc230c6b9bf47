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
		Title: "The kubelet ended it to protect the node",
		Meaning: `This looks like a crash, with exit 137, and is the kubelet's doing: the node ran short of
			memory, disk or process IDs, or the pod went over a limit on its local storage. The pod is never
			restarted, and stays as a record.`,
		Confirm:  `The pod's status has the reason Evicted, with the resource in its message.`,
		Fix:      `Raise the limit that it broke, or request what it really uses, so that it is placed where that is free.`,
		Statuses: []string{"Evicted", "Error", "ContainerStatusUnknown"},
	},
	On: rule.PodFailed,
	Check: func(p *rule.Pass) {
		if p.Pod.Status.Reason != "Evicted" {
			return
		}
		message, node := p.Pod.Status.Message, p.Pod.Spec.NodeName
		f := rule.Finding{Confidence: report.Confirmed, Summary: "the kubelet on " + cmp.Or(node, "its node") + " evicted it"}
		f.AddEvidence(p.Evidencef("status", "%s", cmp.Or(message, "reason Evicted")))
		if m := fullEmptyDir.FindStringSubmatch(message); m != nil {
			f.Summary = "evicted, as emptyDir " + m[1] + " outgrew its limit of " + m[2]
			f.AddFix(fix.Text("Raise the sizeLimit of volume %s, or write less to it.", m[1]))
		} else if m := nodeShortage.FindStringSubmatch(message); m != nil {
			resource := m[1] + m[2]
			f.Summary, f.Culprit = "evicted, as "+node+" was short of "+strings.TrimSuffix(resource, "Pressure"), evidence.Nodes.Ref("", node)
			f.AddFix(fix.Kubectl(p, "Relieve the node, and have its pods request what they use:", "", "describe", "node", node))
		} else {
			f.Summary = "evicted, as it outgrew its ephemeral-storage limit"
			if !strings.Contains(message, "ephemeral") {
				f.Summary = "the kubelet on " + cmp.Or(node, "its node") + " evicted it"
			}
			f.AddFix(fix.Text("Raise the limit that the message names, or use less."))
		}
		p.Report(f)
	},
}
