package crash

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/specdiff"
)

var (
	insufficient = regexp.MustCompile(`Insufficient ([\w./-]*\w)`)
	claimTrouble = regexp.MustCompile(`(?i)persistentvolumeclaim|didn't find available persistent volumes`)
)

// lateConstraints are checked by the scheduler only on nodes that the pod may
// use, so they outweigh what the other nodes were turned down for.
var lateConstraints = []struct{ words, why, fix string }{
	{"no nodes available to schedule", "the cluster has no nodes", "Add a node."},
	{"volume node affinity", "its volume is tied to nodes that it cannot use", "Make room on a node where the volume is."},
	{"PersistentVolume's node affinity", "its volume is tied to nodes that it cannot use", "Make room on a node where the volume is."},
	{"ReadWriteOncePod", "another pod uses its ReadWriteOncePod claim", "Let the other pod go first."},
	{"max volume count", "the nodes can attach no more volumes", "Add a node."},
	{"anti-affinity", "pod anti-affinity rules out every node", "Add a node, or make the anti-affinity preferred."},
	{"pod affinity", "no node has the pods that its affinity asks for", "Start those pods, or make the affinity preferred."},
	{"topology spread", "its topology spread constraint cannot be met", "Add a node in that domain, or use ScheduleAnyway."},
	{"free ports", "its hostPort is taken on every node that fits", "Drop the hostPort, or add a node."},
	{"Too many pods", "the nodes that fit are at their limit of pods", "Add a node."},
	{"cannot allocate all claims", "no node has the devices that it claims", "Free or add such devices."},
}

var unschedulable = &rule.Cause{
	ID: "unschedulable",
	Doc: rule.Doc{
		Title: "No node fits",
		Meaning: `The scheduler has turned down every node, and lists a reason for each group of them. The one that matters is
			that of the nodes which the pod could otherwise use.`,
		Confirm: `The PodScheduled condition has the reason Unschedulable. The report picks the constraint: resources, or the selector, affinity
			term, taint or cordon that leaves no node when the nodes can be listed. Or it follows an unbound claim to its class and its Events.`,
		Fix:      `Relax that constraint, or add a node that meets it.`,
		Statuses: []string{"Pending"},
	},
	On:         rule.Pending,
	SpecFields: specdiff.NodeSelector,
	Check: func(p *rule.Pass) {
		s := kube.SchedulingOf(p, p.Pod)
		if s.Reason != corev1.PodReasonUnschedulable || p.MayBeHealthy {
			return
		}
		message, _, _ := strings.Cut(cmp.Or(s.Message, s.Reason), " preemption:")
		message, _, _ = strings.Cut(message, " no new claims")
		f := rule.Finding{Confidence: s.Confidence, Summary: "no node fits it"}
		if claimTrouble.MatchString(message) && !strings.Contains(message, "ReadWriteOncePod") {
			explainClaims(p, &f)
		} else {
			explainConstraint(p, &f, message)
		}
		f.AddEvidence(p.Evidencef("scheduler", "%s", message))
		if len(f.Fix) == 0 {
			f.AddFix(fix.Text("Relax what the scheduler names, or add a node that meets it."))
		}
		p.Report(f)
	},
}

func explainConstraint(p *rule.Pass, f *rule.Finding, message string) {
	for _, c := range lateConstraints {
		if strings.Contains(message, c.words) {
			f.Summary = c.why
			f.AddFix(fix.Text("%s", c.fix))
			return
		}
	}
	if all := insufficient.FindAllStringSubmatch(message, -1); all != nil {
		requests := resourcehelper.PodRequests(p.Pod, resourcehelper.PodResourcesOptions{})
		var wanted []string
		for _, m := range all {
			if amount, known := requests[corev1.ResourceName(m[1])]; known && evidence.ShowsUnset(p.Pod) {
				wanted = append(wanted, amount.String()+" of "+m[1])
			} else {
				wanted = append(wanted, m[1])
			}
		}
		f.Summary = fmt.Sprintf("no node has the %s free that it requests", phrase.List(wanted))
		f.AddFix(fix.Text("Request less, or add a node with room."))
		return
	}
	explainNodeFit(p, f, message)
}
