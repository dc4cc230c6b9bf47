package diagnose

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/podcause/podcause/report"
)

var finalizerOrphaned = &Cause{
	ID: "finalizer-orphaned",
	Doc: Doc{
		Title: "No controller for the finalizer can be found",
		Meaning: `The program that was meant to remove the finalizer has been uninstalled, or never ran
			here. The pod stays until someone removes it, and whatever it guarded is not cleaned up.`,
		Confirm: `Every Deployment, StatefulSet and DaemonSet was listed, and neither they nor any Lease fit
			the finalizer. A controller outside the cluster cannot be ruled out, so this is never confirmed.`,
		Fix: `Reinstall the controller. Or do its clean-up by hand, and remove that one finalizer, which cannot be undone.`,
	},
	On: deleting | lingering,
	Check: func(p *Pass) {
		later := !p.heldByFinalizers()
		if !later && !p.overdue() {
			return
		}
		for _, c := range p.controllersOf() {
			if c.presence != nowhere {
				continue
			}
			f := Finding{Confidence: report.Likely, Culprit: finalizerRef(c.Finalizer), Finalizer: c.Finalizer, Later: later, Summary: "no controller found for " + c.Finalizer}
			// Nothing says which workload to look for, or an unread Lease may be its controller's.
			if !c.SetByTool() && c.Program() == "" && c.Known.Name == "" || !c.sole {
				f.Confidence = report.Possible
			}
			f.prove(p.describeOwner(c), seen("workloads", "no Deployment, StatefulSet or DaemonSet fits it"))
			f.prove(p.here("finalizer", "it guarded %s", cmp.Or(c.Known.Guards, "a clean-up that is not in the catalogue")))
			p.noteLostNode(&f)
			f.advise(p.removeFinalizer(c))
			if c.Known.Leaks != "" {
				f.advise(step("If you skip the clean-up: %s.", c.Known.Leaks))
			}
			p.Report(f)
		}
	},
}

// removeFinalizer is the step that removes one finalizer: through the checks for
// a pod, and otherwise by a patch that fails if the object or its list has changed.
func (p *Pass) removeFinalizer(c *controller) report.Step {
	const text = "Reinstall its controller. Or do its clean-up yourself, and then:"
	if p.pod != nil {
		return p.podcause(text, "release", "--finalizer="+c.Finalizer, "--confirm=cleanup-done")
	}
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value string `json:"value,omitempty"`
	}
	entry := fmt.Sprintf("/metadata/finalizers/%d", slices.Index(p.object.GetFinalizers(), c.Finalizer))
	patch, _ := json.Marshal([]operation{{"test", "/metadata/uid", string(p.object.GetUID())}, {"test", entry, c.Finalizer}, {Op: "remove", Path: entry}})
	return p.kubectl(text, p.ref.Namespace, "patch", argument(p.ref), "--type=json", "-p", string(patch))
}
