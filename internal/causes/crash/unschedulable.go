package crash

import (
	"cmp"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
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
	pvcProblem   = regexp.MustCompile(`(?i)persistentvolumeclaim|didn't find available persistent volumes`)
)

// The scheduler checks lateConstraints only on nodes that the pod could use, so they matter more than why it rejected the other nodes.
var lateConstraints = []struct{ words, why, fix string }{
	{"no nodes available to schedule", "the cluster has no nodes", "Add a node."},
	{"volume node affinity", "the pod's volume is tied to nodes that the pod cannot use", "Make room on a node that can reach the volume."},
	{"PersistentVolume's node affinity", "the pod's volume is tied to nodes that the pod cannot use", "Make room on a node that can reach the volume."},
	{"ReadWriteOncePod", "another pod uses the same ReadWriteOncePod PVC", "Stop the other pod first, or wait for it to finish."},
	{"max volume count", "the nodes cannot attach any more volumes", "Add a node."},
	{"anti-affinity", "pod anti-affinity rules out every node", "Add a node, or change the anti-affinity from required to preferred."},
	{"pod affinity", "no node runs the pods that the pod affinity requires", "Start those pods, or change the affinity from required to preferred."},
	{"topology spread", "the topology spread constraint cannot be met", "Add a node in the topology domain that has too few pods, or set whenUnsatisfiable to ScheduleAnyway."},
	{"free ports", "the hostPort is already in use on every node that the pod could use", "Remove the hostPort, or add a node."},
	{"Too many pods", "the nodes that the pod could use already run their maximum number of pods", "Add a node."},
	{"cannot allocate all claims", "no node has the devices that the pod's ResourceClaims request", "Free or add such devices."},
}

var unschedulable = &rule.Cause{
	ID: "unschedulable",
	Doc: rule.Doc{
		Title: "FailedScheduling: no node fits the pod",
		Meaning: `The pod stays Pending, with a message such as "0/3 nodes are available". The scheduler has rejected every node, and gives a reason for each
			group of nodes. The reason that matters is the one for the nodes that the pod could otherwise use.`,
		Confirm: `The PodScheduled condition has the reason Unschedulable. The report names the missing resource or, if the nodes can be listed, the
			nodeSelector, affinity term, taint or cordon that leaves no node. For an unbound PVC, it checks the StorageClass and the Events.`,
		Fix:      `Relax that constraint in the pod's spec, or add a node that meets it.`,
		Statuses: []string{"Pending"},
	},
	On:         rule.Pending,
	SpecFields: specdiff.NodeSelector,
	Check: func(p *rule.Pass) {
		scheduling := kube.SchedulingOf(p, p.Pod)
		if scheduling.Reason != corev1.PodReasonUnschedulable || p.MayBeHealthy {
			return
		}
		message, _, _ := strings.Cut(cmp.Or(scheduling.Message, scheduling.Reason), " preemption:")
		message, _, _ = strings.Cut(message, " no new claims")
		f := rule.Finding{Confidence: scheduling.Confidence, Summary: "no node fits the pod"}
		if pvcProblem.MatchString(message) && !strings.Contains(message, "ReadWriteOncePod") {
			explainClaims(p, &f)
		} else {
			explainConstraint(p, &f, message)
		}
		f.AddEvidence(p.Evidencef("scheduler", "%s", message))
		if len(f.Fix) == 0 {
			f.AddFix(fix.Text("Relax the constraint in the scheduler's message, or add a node that meets it."))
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
			amount, known := requests[corev1.ResourceName(m[1])]
			wanted = append(wanted, describeRequest(m[1], amount, known && evidence.ShowsUnset(p.Pod)))
		}
		f.Summary = "no node has " + strings.Join(wanted, " and ") + " free"
		f.AddFix(fix.Text("Lower the pod's requests, or add a node with enough room."))
		return
	}
	explainNodeFit(p, f, message)
}

// describeRequest writes an amount of a resource, as in "3 CPUs", "500m CPU", "2Gi of memory" or "enough memory".
func describeRequest(name string, amount resource.Quantity, known bool) string {
	count := int(amount.Value())
	switch {
	case !known:
		return "enough " + cmp.Or(map[string]string{"cpu": "CPU"}[name], name)
	case name == "cpu" && amount.MilliValue()%1000 == 0:
		return phrase.Count(count, "CPU")
	case name == "cpu":
		return amount.String() + " CPU"
	case strings.HasSuffix(name, "/gpu"):
		return phrase.Count(count, "GPU") + " (" + name + ")"
	}
	return amount.String() + " of " + name
}
