package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/report"
)

var (
	insufficient = regexp.MustCompile(`Insufficient ([\w./-]*\w)`)
	untolerated  = regexp.MustCompile(`(?:untolerated )?taint(?:\(s\))? ?(\{[^}]*\})?`)
	claimTrouble = regexp.MustCompile(`(?i)persistentvolumeclaim|didn't find available persistent volumes`)
)

// lateConstraints are checked by the scheduler only on nodes that the pod may
// use, so they outweigh what the other nodes were turned down for.
var lateConstraints = []struct{ words, why, fix string }{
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

var unschedulable = &Cause{
	ID: "unschedulable",
	Doc: Doc{
		Title: "No node fits",
		Meaning: `The scheduler has turned down every node, and lists a reason for each group of them. The one that matters is
			that of the nodes which the pod could otherwise use.`,
		Confirm: `The PodScheduled condition says so. The report picks the constraint (resources, selector, affinity, taint, cordon),
			or follows an unbound claim to its class and its Events.`,
		Fix: `Relax that constraint, or add a node that meets it.`,
	},
	On: stalled,
	Check: func(p *Pass) {
		c := unschedulableCondition(p.pod)
		if c == nil || p.tentative {
			return
		}
		message := c.Message
		if e := p.lastEvent(p.pod, saying("FailedScheduling", "")); message == "" && e != nil {
			message = e.Message
		}
		message, _, _ = strings.Cut(message, " preemption:")
		message, _, _ = strings.Cut(message, " no new claims")
		f := Finding{Confidence: report.Confirmed, Summary: "no node fits it"}
		if claimTrouble.MatchString(message) && !strings.Contains(message, "ReadWriteOncePod") {
			p.explainClaims(&f)
		} else {
			p.explainConstraint(&f, message)
		}
		f.prove(p.here("scheduler", "%s", message))
		if len(f.Fix) == 0 {
			f.advise(step("Relax what the scheduler names, or add a node that meets it."))
		}
		p.Report(f)
	},
}

func (p *Pass) explainConstraint(f *Finding, message string) {
	for _, c := range lateConstraints {
		if strings.Contains(message, c.words) {
			f.Summary = c.why
			f.advise(step("%s", c.fix))
			return
		}
	}
	if all := insufficient.FindAllStringSubmatch(message, -1); all != nil {
		requests := resourcehelper.PodRequests(p.pod, resourcehelper.PodResourcesOptions{})
		var wanted []string
		for _, m := range all {
			amount := requests[corev1.ResourceName(m[1])]
			wanted = append(wanted, amount.String()+" of "+m[1])
		}
		f.Summary = fmt.Sprintf("no node has the %s free that it requests", phrase.List(wanted))
		f.advise(step("Request less, or add a node with room."))
		return
	}
	taint, cordon := untolerated.FindStringSubmatch(message), strings.Contains(message, "were unschedulable")
	if strings.Contains(message, "affinity/selector") || strings.Contains(message, "match node selector") {
		// The nodes that were turned down for a taint or a cordon may be the very ones that it asks for.
		matching := p.nodesMatching()
		if len(matching) == 0 || taint == nil && !cordon {
			f.Summary = "no node matches its node affinity"
			if len(p.pod.Spec.NodeSelector) > 0 {
				f.Summary = "no node matches its nodeSelector " + labels.FormatLabels(p.pod.Spec.NodeSelector)
			}
			f.advise(step("Correct it, or label a node to match."))
			return
		}
		cordon = slices.ContainsFunc(matching, func(n *corev1.Node) bool { return n.Spec.Unschedulable })
		if !cordon && len(matching[0].Spec.Taints) > 0 {
			taint = []string{"", matching[0].Spec.Taints[0].ToString()}
		} else if cordon {
			taint = nil
		}
		f.prove(seen("node "+matching[0].Name, "%s matches its selector", matching[0].Name))
	}
	switch {
	case taint != nil:
		f.Summary = "it does not tolerate the taint " + cmp.Or(taint[1], "of the nodes that fit")
		f.advise(step("Add a toleration, or remove the taint."))
	case cordon:
		f.Summary = "the nodes that fit are cordoned"
		f.advise(step("Uncordon one, or add a node."))
	}
}

func (p *Pass) nodesMatching() []*corev1.Node {
	required := nodeaffinity.GetRequiredNodeAffinity(p.pod)
	nodes := evidence.Nodes.Select(p.Reader, "", evidence.Selector{Labels: labels.Set(p.pod.Spec.NodeSelector).String()})
	return slices.DeleteFunc(evidence.Seen(nodes), func(n *corev1.Node) bool {
		matches, err := required.Match(n)
		return err != nil || !matches
	})
}
