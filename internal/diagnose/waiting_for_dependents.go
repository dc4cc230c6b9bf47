package diagnose

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/report"
)

var waitingForDependents = &Cause{
	ID: "waiting-for-dependents",
	Doc: Doc{
		Title: "An owner's foreground deletion waits for a stuck pod",
		Meaning: `An owner that is deleted in the foreground stays until its dependents are gone. It is a
			consequence, so it is reported under the cause that holds the pod.`,
		Confirm: `The owner has the foregroundDeletion finalizer, and the dependent's reference to it has blockOwnerDeletion.`,
		Fix:     `Deal with the pod. Removing the owner's finalizer only hides the wait.`,
	},
	On:       lingering,
	Explains: []report.Cause{"finalizer-pending"},
	Seek:     waitingOwners,
	Check: func(p *Pass) {
		if p.dependent == (report.Ref{}) {
			return
		}
		below := p.dependent
		f := Finding{Confidence: report.Confirmed, Severity: report.Info, Summary: "its foreground deletion waits for " + argument(below)}
		f.Finalizer, f.Awaits = metav1.FinalizerDeleteDependents, []report.Ref{below}
		f.prove(p.here("owner", "%s waits for %s", argument(p.ref), argument(below)))
		f.advise(step("Deal with %s.", argument(below)))
		p.Report(f)
	},
}

// waitingOwners climbs from each deleted pod through the owners that wait for it.
func waitingOwners(r *run) []*subject {
	var out []*subject
	found := map[report.Ref]bool{}
	// An owner is best told under the worst of its pods.
	verdicts := slices.Clone(r.verdicts)
	slices.SortStableFunc(verdicts, func(a, b *verdict) int { return b.Severity.Rank() - a.Severity.Rank() })
	for _, v := range verdicts {
		if v.symptom != deleting {
			continue
		}
		below := v.subject
		for _, o := range r.owners(v.pod) {
			object, read := o.object.Get()
			if found[o.ref] || !read || object.GetDeletionTimestamp() == nil || o.BlockOwnerDeletion == nil || !*o.BlockOwnerDeletion ||
				!slices.Contains(object.GetFinalizers(), metav1.FinalizerDeleteDependents) {
				break
			}
			found[o.ref] = true
			below = &subject{symptom: lingering, ref: o.ref, object: object, dependent: below.ref}
			out = append(out, below)
		}
	}
	return out
}
