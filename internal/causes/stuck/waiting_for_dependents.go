package stuck

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var waitingForDependents = &rule.Cause{
	ID: "waiting-for-dependents",
	Doc: rule.Doc{
		Title: "A foreground deletion (foregroundDeletion finalizer) waits for a pod",
		Meaning: `An owner that is deleted with --cascade=foreground stays until its dependents are gone. kubectl shows the pod as Terminating, Completed or
			Error, but has no such status for a Deployment or a ReplicaSet. The owner only waits, so it is reported under the pod's cause.`,
		Confirm:  `The owner has the foregroundDeletion finalizer, and the dependent's owner reference sets blockOwnerDeletion.`,
		Fix:      `Fix what blocks the pod's deletion. Removing the owner's finalizer only hides the problem.`,
		Statuses: []string{"Terminating", "Completed", "Error"},
	},
	On:       rule.TerminatingObject,
	Explains: []report.Cause{"finalizer-pending"},
	Seek:     waitingOwners,
	Check: func(p *rule.Pass) {
		if p.Dependent == (report.Ref{}) {
			return
		}
		dependent := p.Dependent
		f := rule.Finding{Confidence: report.Confirmed, Severity: report.Info, Summary: "foreground deletion waits for " + kube.KubectlName(dependent)}
		f.Finalizer, f.Awaits = metav1.FinalizerDeleteDependents, []report.Ref{dependent}
		f.AddEvidence(p.Evidencef("owner", "%s waits for %s", kube.KubectlName(p.Ref), kube.KubectlName(dependent)))
		f.AddFix(fix.Text("Check why %s is not gone yet.", kube.KubectlName(dependent)))
		p.Report(f)
	},
}

// waitingOwners climbs from each deleted pod through the owners that wait for it.
func waitingOwners(p *rule.Pass) []*rule.Subject {
	var out []*rule.Subject
	found := map[report.Ref]bool{}
	var pods []*rule.Subject
	severity := map[*rule.Subject]int{}
	for s, f := range p.Verdicts.All() {
		if s.Symptom == rule.Terminating {
			pods, severity[s] = append(pods, s), f.Severity.Rank()
		}
	}
	// An owner is best reported under the worst of its pods.
	slices.SortStableFunc(pods, func(a, b *rule.Subject) int { return severity[b] - severity[a] })
	for _, dependent := range pods {
		for _, o := range kube.Owners(p, dependent.Pod) {
			object, read := o.Object.Get()
			if found[o.Ref] || !read || object.GetDeletionTimestamp() == nil || o.BlockOwnerDeletion == nil || !*o.BlockOwnerDeletion ||
				!slices.Contains(object.GetFinalizers(), metav1.FinalizerDeleteDependents) {
				break
			}
			found[o.Ref] = true
			dependent = &rule.Subject{Symptom: rule.TerminatingObject, Ref: o.Ref, Object: object, Dependent: dependent.Ref}
			out = append(out, dependent)
		}
	}
	return out
}
