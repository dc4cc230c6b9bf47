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
		Title: "An owner's foreground deletion waits for a stuck pod",
		Meaning: `An owner that is deleted in the foreground stays until its dependents are gone. It is a
			consequence, so it is reported under the cause that holds the pod.`,
		Confirm:  `The owner has the foregroundDeletion finalizer, and the dependent's reference to it has blockOwnerDeletion.`,
		Fix:      `Deal with the pod. Removing the owner's finalizer only hides the wait.`,
		Statuses: []string{"Terminating"},
	},
	On:       rule.TerminatingObject,
	Explains: []report.Cause{"finalizer-pending"},
	Seek:     waitingOwners,
	Check: func(p *rule.Pass) {
		if p.Dependent == (report.Ref{}) {
			return
		}
		below := p.Dependent
		f := rule.Finding{Confidence: report.Confirmed, Severity: report.Info, Summary: "its foreground deletion waits for " + kube.KubectlName(below)}
		f.Finalizer, f.Awaits = metav1.FinalizerDeleteDependents, []report.Ref{below}
		f.AddEvidence(p.Evidencef("owner", "%s waits for %s", kube.KubectlName(p.Ref), kube.KubectlName(below)))
		f.AddFix(fix.Text("Deal with %s.", kube.KubectlName(below)))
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
	for _, below := range pods {
		for _, o := range kube.Owners(p, below.Pod) {
			object, read := o.Object.Get()
			if found[o.Ref] || !read || object.GetDeletionTimestamp() == nil || o.BlockOwnerDeletion == nil || !*o.BlockOwnerDeletion ||
				!slices.Contains(object.GetFinalizers(), metav1.FinalizerDeleteDependents) {
				break
			}
			found[o.Ref] = true
			below = &rule.Subject{Symptom: rule.TerminatingObject, Ref: o.Ref, Object: object, Dependent: below.Ref}
			out = append(out, below)
		}
	}
	return out
}
