package causes

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/causes/crash"
	"github.com/podcause/podcause/internal/causes/stuck"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/report"
)

var undetermined = &rule.Cause{
	ID: rule.Undetermined,
	Doc: rule.Doc{
		Title:   "Something is wrong, and the evidence does not say what",
		Meaning: `The symptom is real, and no rule could name its cause from what was seen.`,
		Confirm: `The report quotes what Kubernetes itself says, what was ruled out, and what could not be seen.`,
		Fix:     `Run the command that the report gives: it shows the next piece of evidence.`,
	},
	On: rule.AnySymptom,
	Check: func(p *rule.Pass) {
		if p.MayBeHealthy || p.StillStarting || p.Symptom&(rule.OnCordonedNode|rule.NamedNode) != 0 || p.HasFinding() {
			return
		}
		f := rule.Finding{Confidence: report.Possible}
		switch p.Symptom {
		case rule.Terminating:
			stuck.DescribeDeletion(p, &f)
		case rule.Crashing:
			crash.DescribeCrash(p, &f)
		case rule.CannotStart:
			reason, _ := p.Container.Waiting()
			message := lastrun.WaitingMessage(p)
			f.Summary = "the kubelet cannot start it: " + reason
			f.AddEvidence(p.Evidencef("status", "%s", cmp.Or(message, reason)))
		case rule.NotReady:
			crash.DescribeNotReady(p, &f)
		case rule.Pending, rule.OnLostNode:
			crash.DescribePending(p, &f)
		case rule.Gated:
			f.Severity, f.Summary = report.Warning, "it waits for a controller to open its readiness gate"
			if ready := podstate.Condition(p.Pod, corev1.PodReady); ready != nil {
				f.AddEvidence(p.Evidencef("status", "%s", ready.Message))
			}
		case rule.PodFailed:
			f.Summary = "the pod has failed: " + cmp.Or(p.Pod.Status.Reason, "no container says why")
			f.AddEvidence(p.Evidencef("status", "%s", cmp.Or(p.Pod.Status.Message, "its phase is "+string(p.Pod.Status.Phase))))
		case rule.TerminatingObject:
			f.Summary = "is being deleted, and nothing is seen to hold it"
			f.AddEvidence(p.Evidencef("status", "deleted %s; finalizers: %s", p.Ago(p.Object.GetDeletionTimestamp().Time), phrase.List(p.Object.GetFinalizers())))
		case rule.MissingPods:
			f.Summary = "it has no pods, and wants some"
			if progress, _ := podstate.ProgressOf(p.Object); progress.Stalled {
				f.Summary = "its rollout has missed its deadline, and no pod says why"
			}
			f.AddEvidence(p.Evidencef("status", "no refusal is recorded; its controller may be down"))
		}
		if len(f.Fix) == 0 {
			f.AddFix(fix.Kubectl(p, "See all that Kubernetes says of it:", p.Ref.Namespace, "describe", kube.KubectlName(p.Ref)))
		}
		p.Report(f)
	},
}
