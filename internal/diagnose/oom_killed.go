package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var oomKilled = &Cause{
	ID: "oom-killed",
	Doc: Doc{
		Title: "The kernel killed it for memory",
		Meaning: `The container reached its memory limit, or its node ran out. On cgroup v1 only one process
			dies, so the exit code can be anything. Exit 137 alone is any SIGKILL, and proves nothing.`,
		Confirm: `The last run has the reason OOMKilled. The report adds the limit in force, which during a resize is not the spec's;
			a heap flag that exceeds it; the use that the metrics API measures; and a SystemOOM Event of the node from that moment.`,
		Fix: `Raise the limit above the real peak, or keep the heap well below the limit. If use only grows, look for a leak.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		if p.ending().by != oomKiller {
			return
		}
		f := Finding{Confidence: report.Confirmed, FromStatus: true, Summary: "killed for memory"}
		if !p.endingIsLatest() {
			f.Confidence = report.Likely
		}
		switch found := p.memoryLimit(); {
		case found.Present():
			p.explainLimit(&f, found.Or(resource.Quantity{}))
		case found.Absent():
			f.Summary = "killed for memory; it has no limit, so its node ran out"
			f.prove(p.here("status", "reason OOMKilled, with no memory limit"))
			f.advise(step("Request the memory that it needs, so that it gets a node with room."))
		default:
			f.prove(p.here("status", "reason OOMKilled; its limit is not known (%s)", found.Why))
			f.advise(step("Raise the limit above its real peak, or make it use less."))
		}
		if !tabled(p.pod) {
			p.noteSystemOOM(&f)
			if _, measurement, measured := p.measuredUse(); measured {
				f.prove(measurement)
			}
		}
		p.Report(f)
	},
}

func (p *Pass) explainLimit(f *Finding, limit resource.Quantity) {
	whose := "its"
	if own := cmp.Or(p.container.Status.Resources, &p.container.Resources); !own.Limits.Memory().Equal(limit) {
		whose = "its pod's"
	}
	f.Summary = fmt.Sprintf("killed for memory, at %s limit of %s", whose, limit.String())
	f.prove(p.here("status", "reason OOMKilled, with a memory limit of %s", limit.String()))
	asked := lowerLimit(&p.container.Resources, p.pod.Spec.Resources)
	heap, capped := p.findHeapFlag("")
	used, _, measured := p.measuredUse()
	switch {
	case asked.Cmp(limit) > 0:
		f.Summary += "; its resize to " + asked.String() + " is not in force"
		if c := cmp.Or(podstate.Condition(p.pod, corev1.PodResizePending), podstate.Condition(p.pod, corev1.PodResizeInProgress)); c != nil {
			f.prove(p.here("status", "%s", strings.TrimSpace(fmt.Sprintf("%s %s %s", c.Type, c.Reason, c.Message))))
		}
		f.advise(step("Make room for the resize on its node, or replace the pod so that it is scheduled at the new size."))
	case capped && heap.bytes >= limit.Value():
		f.Summary = fmt.Sprintf("killed for memory: %s does not fit %s limit of %s", heap.text, whose, limit.String())
		f.prove(p.here("spec", "%s in %s allows a heap of %s", heap.text, heap.where, mebibytes(heap.bytes)))
		f.advise(step("Keep the heap under %s, or raise the limit to %s.", mebibytes(limit.Value()*3/4), mebibytes(heap.bytes*4/3)))
	case measured:
		f.advise(step("Raise the limit above its peak, which is over %s.", mebibytes(max(used, limit.Value()))))
	default:
		f.advise(step("Raise the limit above its real peak, or make it use less."), howToMeasure)
	}
}

// noteSystemOOM adds that the node ran out at about that time. The Event names a process and
// no container, so it may be about any pod there, and does not overrule a limit.
func (p *Pass) noteSystemOOM(f *Finding) {
	node, run := p.pod.Spec.NodeName, p.ending().run
	if node == "" || !p.allow("node events", node, mostNodeEvents) {
		return
	}
	e := newest(p.Events(evidence.Nodes.Type, "", node, ""), func(e *corev1.Event) bool {
		return e.Reason == "SystemOOM" && eventTime(e).Sub(run.FinishedAt.Time).Abs() < settleTime
	})
	if e == nil {
		return
	}
	f.prove(seen("event "+node, "%s", e.Message))
	if !p.memoryLimit().Absent() {
		f.advise(step("The kernel on %s also killed a process for the whole node's memory then. If that was this container's, raise its request instead.", node))
	}
}

// mostNodeEvents bounds the nodes whose Events are read for a detail.
const mostNodeEvents = 5
