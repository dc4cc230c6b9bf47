package crash

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var oomKilled = &rule.Cause{
	ID: "oom-killed",
	Doc: rule.Doc{
		Title: "The kernel killed it for memory",
		Meaning: `The container reached its memory limit, or its node ran out. On cgroup v1 only one process
			dies, so the exit code can be anything. Exit 137 alone is any SIGKILL, and proves nothing.`,
		Confirm: `The last run has the reason OOMKilled. The report adds the limit in force, which during a resize is not the spec's;
			a heap flag that exceeds it; the use that the metrics API measures; and a SystemOOM Event of the node from that moment.`,
		Fix:      `Raise the limit above the real peak, or keep the heap well below the limit. If use only grows, look for a leak.`,
		Statuses: []string{"OOMKilled", "CrashLoopBackOff"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Resources,
	Variant: func(s *rule.Subject) string {
		if run := s.Container.LastRun(); run == nil || run.Reason != "OOMKilled" {
			return ""
		}
		limit := spec.MemoryLimitOf(s.Pod, *s.Container).Or(resource.Quantity{})
		return limit.String()
	},
	Check: func(p *rule.Pass) {
		if lastrun.TerminationOf(p).By != lastrun.OOMKiller {
			return
		}
		f := rule.Finding{Confidence: report.Confirmed, FromStatus: true, Summary: "killed for memory"}
		if !lastrun.IsLatest(p) {
			f.Confidence = report.Likely
		}
		switch found := spec.MemoryLimit(p); {
		case found.Present():
			explainLimit(p, &f, found.Or(resource.Quantity{}))
		case found.Absent():
			f.Summary = "killed for memory; it has no limit, so its node ran out"
			f.AddEvidence(p.Evidencef("status", "reason OOMKilled, with no memory limit"))
			f.AddFix(fix.Text("Request the memory that it needs, so that it gets a node with room."))
		default:
			f.AddEvidence(p.Evidencef("status", "reason OOMKilled; its limit is not known (%s)", found.Why))
			f.AddFix(fix.Text("Raise the limit above its real peak, or make it use less."))
		}
		if !kube.FromTableRow(p.Pod) {
			noteSystemOOM(p, &f)
			if _, measurement, measured := measuredUse(p); measured {
				f.AddEvidence(measurement)
			}
		}
		p.Report(f)
	},
}

func explainLimit(p *rule.Pass, f *rule.Finding, limit resource.Quantity) {
	whose := "its"
	if own := cmp.Or(p.Container.Status.Resources, &p.Container.Resources); !own.Limits.Memory().Equal(limit) {
		whose = "its pod's"
	}
	f.Summary = fmt.Sprintf("killed for memory, at %s limit of %s", whose, limit.String())
	f.AddEvidence(p.Evidencef("status", "reason OOMKilled, with a memory limit of %s", limit.String()))
	asked := spec.LowerLimit(&p.Container.Resources, p.Pod.Spec.Resources)
	heap, capped := spec.FindHeapFlag(p, "")
	used, _, measured := measuredUse(p)
	switch {
	case asked.Cmp(limit) > 0:
		f.Summary += "; its resize to " + asked.String() + " is not in force"
		if c := cmp.Or(podstate.Condition(p.Pod, corev1.PodResizePending), podstate.Condition(p.Pod, corev1.PodResizeInProgress)); c != nil {
			f.AddEvidence(p.Evidencef("status", "%s", strings.TrimSpace(fmt.Sprintf("%s %s %s", c.Type, c.Reason, c.Message))))
		}
		f.AddFix(fix.Text("Make room for the resize on its node, or replace the pod so that it is scheduled at the new size."))
	case capped && heap.Bytes >= limit.Value():
		f.Summary = fmt.Sprintf("killed for memory: %s does not fit %s limit of %s", heap.Text, whose, limit.String())
		f.AddEvidence(p.Evidencef("spec", "%s in %s allows a heap of %s", heap.Text, heap.Where, spec.Mebibytes(heap.Bytes)))
		f.AddFix(fix.Text("Keep the heap under %s, or raise the limit to %s.", spec.Mebibytes(limit.Value()*3/4), spec.Mebibytes(heap.Bytes*4/3)))
	case measured:
		f.AddFix(fix.Text("Raise the limit above its peak, which is over %s.", spec.Mebibytes(max(used, limit.Value()))))
	default:
		f.AddFix(fix.Text("Raise the limit above its real peak, or make it use less."), howToMeasure)
	}
}

// noteSystemOOM adds that the node ran out at about that time. The Event names a process and
// no container, so it may be about any pod there, and does not overrule a limit.
func noteSystemOOM(p *rule.Pass, f *rule.Finding) {
	node, run := p.Pod.Spec.NodeName, lastrun.TerminationOf(p).Run
	if node == "" || !p.Spend(nodeEventsBudget, node) {
		return
	}
	e := kube.NewestEvent(p.Events(evidence.Nodes.Type, "", node, ""), func(e *corev1.Event) bool {
		return e.Reason == "SystemOOM" && kube.EventTime(e).Sub(run.FinishedAt.Time).Abs() < kube.SettleTime
	})
	if e == nil {
		return
	}
	f.AddEvidence(rule.NewEvidence("event", node, "%s", e.Message))
	if !spec.MemoryLimit(p).Absent() {
		f.AddFix(fix.Text("The kernel on %s also killed a process for the whole node's memory then. If that was this container's, raise its request instead.", node))
	}
}

// nodeEventsBudget bounds the nodes whose Events are read for a detail.
var nodeEventsBudget = rule.Budget{Limit: 5, What: "node events"}
