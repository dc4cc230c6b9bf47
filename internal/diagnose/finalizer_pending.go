package diagnose

import (
	"fmt"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/podcause/podcause/report"
)

var finalizerPending = &Cause{
	ID: "finalizer-pending",
	Doc: Doc{
		Title: "The finalizer's controller runs and has not let go, or cannot be seen",
		Meaning: `Only finalizers hold the pod. Their controller is still cleaning up, is failing to, or is
			somewhere that you may not read.`,
		Confirm: `The controller has a ready pod or a live Lease, or could not be looked for. The report quotes
			its log where that mentions the pod, and the Job's state for a Job's pod.`,
		Fix: `Read what the controller complains of, and mend that. Removing the finalizer skips its clean-up.`,
	},
	On: deleting | lingering,
	Check: func(p *Pass) {
		if !p.heldByFinalizers() || !p.overdue() {
			return
		}
		for _, c := range p.controllersOf() {
			if c.presence != working && c.presence != unseen {
				continue
			}
			f := Finding{Confidence: report.Possible, Culprit: finalizerRef(c.Finalizer), Finalizer: c.Finalizer, Summary: fmt.Sprintf("%s has not removed %s", c.name(), c.Finalizer)}
			switch {
			case c.Finalizer == batchv1.JobTrackingFinalizer && p.pod != nil:
				p.explainJob(&f, c)
			case c.presence == unseen:
				f.Summary = fmt.Sprintf("finalizer %s holds it; its controller cannot be seen", c.Finalizer)
				f.prove(p.describeOwner(c))
				f.advise(step("Ask whoever runs %s why it has not let go.", c.name()))
			default:
				p.explainWorking(&f, c)
			}
			if c.Known.Guards != "" {
				f.prove(p.here("finalizer", "it guards %s", c.Known.Guards))
			}
			p.noteLostNode(&f)
			p.suggestDryRun(&f)
			p.Report(f)
		}
	},
}

func (p *Pass) explainWorking(f *Finding, c *controller) {
	f.Confidence, f.Culprit = c.certainty(), c.ref
	quoted := 0
	for _, line := range p.complaints(c) {
		if line.ofSubject && quoted < 1 {
			f.prove(line.quote())
			quoted++
		}
	}
	f.prove(p.describeOwner(c))
	if len(c.pods) == 0 {
		f.prove(seen(c.source(), "Lease %s was renewed %s by %s", c.ref.Name, p.ago(c.lease.renewed), c.lease.holder))
		f.advise(step("Read the log of %s.", c.lease.holder))
		return
	}
	f.prove(seen(c.source(), "%s is running", p.qualified(c.ref.Namespace, c.ref.Name)))
	if all := p.complaints(c); quoted == 0 && len(all) > 0 {
		f.prove(all[0].quote())
	}
	f.advise(p.kubectl("See what the controller waits for:", c.ref.Namespace, "logs", argument(c.ref), "--all-containers", "--tail=200"))
}

func (p *Pass) explainJob(f *Finding, c *controller) {
	f.Summary = "the Job controller has not removed its finalizer"
	if reason := p.jobHolds(); reason != "" {
		f.Confidence = report.Likely
		f.prove(p.here("job", "%s", reason))
		f.advise(step("Let the Job's controller count the pod. Removing the finalizer early can miscount."))
	} else {
		f.prove(p.here("job", "nothing in the pod's Job calls for a wait"))
		f.advise(step("Look for the pod's name in the log of %s.", controllerManager))
	}
	f.prove(p.describeOwner(c))
}
