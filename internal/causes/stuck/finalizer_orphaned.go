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
		Title: "A finalizer blocks the deletion, and no controller is found for it",
		Meaning: `The controller that should remove the finalizer was uninstalled, or never ran in this cluster. The object stays in Terminating until someone
			removes the finalizer; a pod whose containers have exited shows Completed or Error. The cleanup that the finalizer waits for does not happen.`,
		Confirm: `podcause listed every Deployment, StatefulSet and DaemonSet, and found no workload or Lease that matches the finalizer. The controller could
			still run outside the cluster, so this cause is never confirmed.`,
		Fix:      `Reinstall the controller. Or do its cleanup yourself, and then remove that one finalizer. Removing a finalizer cannot be undone.`,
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
			f := rule.Finding{Confidence: report.Likely, Culprit: finalizerRef(c.Finalizer), Finalizer: c.Finalizer, Later: later, Summary: "no controller found for finalizer " + c.Finalizer}
			// Nothing says which workload to look for, or an unread Lease may be its controller's.
			if !c.SetByTool() && c.Program() == "" && c.Known.Name == "" || !c.sole {
				f.Confidence = report.Possible
			}
			f.AddEvidence(describeOwner(p, c), report.Evidence{Source: "workloads", Kind: "workloads", Text: "no Deployment, StatefulSet or DaemonSet matches the finalizer"})
			f.AddEvidence(p.Evidencef("finalizer", "its purpose is %s", cmp.Or(c.Known.Guards, "not known to podcause")))
			noteLostNode(p, &f)
			f.AddFix(removeFinalizer(p, c))
			if c.Known.Leaks != "" {
				f.AddFix(fix.Text("If you skip the cleanup: %s.", c.Known.Leaks))
			}
			p.Report(f)
		}
	},
}

// removeFinalizer is the step that removes one finalizer: through the checks for
// a pod, and otherwise by a patch that fails if the object or its list has changed.
func removeFinalizer(p *rule.Pass, c *controller) report.Step {
	const text = "Reinstall the controller. Or do its cleanup yourself, and then run:"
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
