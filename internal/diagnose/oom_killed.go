package diagnose

import (
	"fmt"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/report"
)

var oomKilled = &Cause{
	ID: "oom-killed",
	Doc: Doc{
		Title: "The kernel killed it for memory",
		Meaning: `The container reached its memory limit, or its node ran out. On cgroup v1 only one process
			dies, so the exit code can be anything. Exit 137 alone is any SIGKILL, and proves nothing.`,
		Confirm: `The last run has the reason OOMKilled. The report adds the limit, a heap flag that exceeds
			it, the use that the metrics API measures, and the node's own SystemOOM Events.`,
		Fix: `Raise the limit above the real peak, or keep the heap well below the limit. If use only grows, look for a leak.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		if p.ending().by != oomKiller {
			return
		}
		run, node := p.ending().run, p.pod.Spec.NodeName
		limit, limited := p.memoryLimit()
		f := Finding{Confidence: report.Confirmed, FromStatus: true, Summary: "killed for memory, at its limit of " + limit.String()}
		if tabled(p.pod) {
			f.Summary = "killed for memory"
			f.prove(p.here("status", "reason OOMKilled"))
			f.advise(step("Raise the limit above its real peak, or make it use less."))
			p.Report(f)
			return
		}
		if limited {
			f.prove(p.here("status", "reason OOMKilled, with a memory limit of %s", limit.String()))
		} else {
			f.Summary = "killed for memory; it has no limit, so its node ran out"
			if node != "" {
				f.Summary = fmt.Sprintf("killed for memory; it has no limit, so node %s ran out", node)
			}
			f.prove(p.here("status", "reason OOMKilled, with no memory limit"))
		}
		if node != "" && p.allow("node events", node, mostNodeEvents) {
			if e := newest(p.Events(evidence.Nodes.Type, "", node, ""), saying("SystemOOM", "")); e != nil && eventTime(e).Sub(run.FinishedAt.Time).Abs() < settleTime {
				f.Summary = fmt.Sprintf("killed for memory, as node %s ran out", node)
				f.prove(seen("event "+node, "%s", e.Message))
				limited = false
			}
		}
		heap, capped := p.findHeapFlag("")
		used, measurement, measured := p.measuredUse()
		switch {
		case !limited:
			f.advise(step("Request the memory that it needs, so that it gets a node with room."))
		case capped && heap.bytes >= limit.Value():
			f.Summary = fmt.Sprintf("killed for memory: %s does not fit its limit of %s", heap.text, limit.String())
			f.prove(p.here("spec", "%s in %s allows a heap of %s", heap.text, heap.where, mebibytes(heap.bytes)))
			f.advise(step("Keep the heap under %s, or raise the limit to %s.", mebibytes(limit.Value()*3/4), mebibytes(heap.bytes*4/3)))
		case measured:
			f.advise(step("Raise the limit above its peak, which is over %s.", mebibytes(max(used, limit.Value()))))
		default:
			f.advise(step("Raise the limit above its real peak, or make it use less."), howToMeasure)
		}
		if measured {
			f.prove(measurement)
		}
		p.Report(f)
	},
}

// mostNodeEvents bounds the nodes whose Events are read for a detail.
const mostNodeEvents = 5
