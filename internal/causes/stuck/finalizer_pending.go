package stuck

import (
	"fmt"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var finalizerPending = &rule.Cause{
	ID: "finalizer-pending",
	Doc: rule.Doc{
		Title: "The finalizer's controller runs and has not let go, or cannot be seen",
		Meaning: `Only finalizers hold the pod. Their controller is still cleaning up, is failing to, or is
			somewhere that you may not read.`,
		Confirm: `The controller has a ready pod or a live Lease, or could not be looked for. The report quotes
			its log where that mentions the pod, and the Job's state for a Job's pod.`,
		Fix:      `Read what the controller complains of, and mend that. Removing the finalizer skips its clean-up.`,
		Statuses: []string{"Terminating", "Completed", "Error"},
	},
	On: rule.Terminating | rule.TerminatingObject,
	Check: func(p *rule.Pass) {
		if !heldByFinalizers(p) || !kube.DeletionOverdue(p) {
			return
		}
		for _, c := range controllersOf(p) {
			if c.state != controllerRunning && c.state != controllerUnknown {
				continue
			}
			f := rule.Finding{Confidence: report.Possible, Culprit: finalizerRef(c.Finalizer), Finalizer: c.Finalizer, Summary: fmt.Sprintf("%s has not removed %s", c.name(), c.Finalizer)}
			switch {
			case c.Finalizer == batchv1.JobTrackingFinalizer && p.Pod != nil:
				explainJob(p, &f, c)
			case c.state == controllerUnknown:
				f.Summary = fmt.Sprintf("finalizer %s holds it; its controller cannot be seen", c.Finalizer)
				f.AddEvidence(describeOwner(p, c))
				f.AddFix(fix.Text("Ask whoever runs %s why it has not let go.", c.name()))
			default:
				explainWorking(p, &f, c)
			}
			if c.Known.Guards != "" {
				f.AddEvidence(p.Evidencef("finalizer", "it guards %s", c.Known.Guards))
			}
			noteLostNode(p, &f)
			suggestDryRun(p, &f)
			p.Report(f)
		}
	},
}

func explainWorking(p *rule.Pass, f *rule.Finding, c *controller) {
	f.Confidence, f.Culprit = c.confidence(), c.ref
	quoted := 0
	for _, line := range controllerErrors(p, c) {
		if line.ofSubject && quoted < 1 {
			f.AddEvidence(line.quote())
			quoted++
		}
	}
	f.AddEvidence(describeOwner(p, c))
	if len(c.pods) == 0 {
		f.AddEvidence(rule.ObjectEvidence(c.ref, "Lease %s was renewed %s by %s", c.ref.Name, p.Ago(c.lease.Renewed), c.lease.Holder))
		f.AddFix(fix.Text("Read the log of %s.", c.lease.Holder))
		return
	}
	f.AddEvidence(rule.ObjectEvidence(c.ref, "%s is running", kube.QualifiedName(p, c.ref.Namespace, c.ref.Name)))
	if all := controllerErrors(p, c); quoted == 0 && len(all) > 0 {
		f.AddEvidence(all[0].quote())
	}
	f.AddFix(fix.Kubectl(p, "See what the controller waits for:", c.ref.Namespace, "logs", kube.KubectlName(c.ref), "--all-containers", "--tail=200"))
}

func explainJob(p *rule.Pass, f *rule.Finding, c *controller) {
	f.Summary = "the Job controller has not removed its finalizer"
	if reason := whyJobWaits(p); reason != "" {
		f.Confidence = report.Likely
		f.AddEvidence(p.Evidencef("job", "%s", reason))
		f.AddFix(fix.Text("Let the Job's controller count the pod. Removing the finalizer early can miscount."))
	} else {
		f.AddEvidence(p.Evidencef("job", "nothing in the pod's Job calls for a wait"))
		f.AddFix(fix.Text("Look for the pod's name in the log of %s.", controllerManager))
	}
	f.AddEvidence(describeOwner(p, c))
}
