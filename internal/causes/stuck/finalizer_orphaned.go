package stuck

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var finalizerOrphaned = &rule.Cause{
	ID: "finalizer-orphaned",
	Doc: rule.Doc{
		Title: "No controller for the finalizer can be found",
		Meaning: `The program that was meant to remove the finalizer has been uninstalled, or never ran
			here. The pod stays until someone removes it, and whatever it guarded is not cleaned up.`,
		Confirm: `Every Deployment, StatefulSet and DaemonSet was listed, and neither they nor any Lease fit
			the finalizer. A controller outside the cluster cannot be ruled out, so this is never confirmed.`,
		Fix:      `Reinstall the controller. Or do its clean-up by hand, and remove that one finalizer, which cannot be undone.`,
		Statuses: []string{"Terminating", "Completed", "Error"},
	},
	On: rule.Terminating | rule.TerminatingObject,
	Check: func(p *rule.Pass) {
		later := !heldByFinalizers(p)
		if !later && !kube.DeletionOverdue(p) {
			return
		}
		for _, c := range controllersOf(p) {
			if c.state != controllerNotFound {
				continue
			}
			f := rule.Finding{Confidence: report.Likely, Culprit: finalizerRef(c.Finalizer), Finalizer: c.Finalizer, Later: later, Summary: "no controller found for " + c.Finalizer}
			// Nothing says which workload to look for, or an unread Lease may be its controller's.
			if !c.SetByTool() && c.Program() == "" && c.Known.Name == "" || !c.sole {
				f.Confidence = report.Possible
			}
			f.AddEvidence(describeOwner(p, c), report.Evidence{Source: "workloads", Kind: "workloads", Text: "no Deployment, StatefulSet or DaemonSet fits it"})
			f.AddEvidence(p.Evidencef("finalizer", "it guarded %s", cmp.Or(c.Known.Guards, "a clean-up that is not in the catalogue")))
			noteLostNode(p, &f)
			f.AddFix(removeFinalizer(p, c))
			if c.Known.Leaks != "" {
				f.AddFix(fix.Text("If you skip the clean-up: %s.", c.Known.Leaks))
			}
			p.Report(f)
		}
	},
}

// removeFinalizer is the step that removes one finalizer: through the checks for
// a pod, and otherwise by a patch that fails if the object or its list has changed.
func removeFinalizer(p *rule.Pass, c *controller) report.Step {
	const text = "Reinstall its controller. Or do its clean-up yourself, and then:"
	if p.Pod != nil {
		return fix.Podcause(p, text, "release", "--finalizer="+c.Finalizer, "--confirm=cleanup-done")
	}
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value string `json:"value,omitempty"`
	}
	entry := fmt.Sprintf("/metadata/finalizers/%d", slices.Index(p.Object.GetFinalizers(), c.Finalizer))
	patch, _ := json.Marshal([]operation{{"test", "/metadata/uid", string(p.Object.GetUID())}, {"test", entry, c.Finalizer}, {Op: "remove", Path: entry}})
	return fix.Kubectl(p, text, p.Ref.Namespace, "patch", kube.KubectlName(p.Ref), "--type=json", "-p", string(patch))
}
