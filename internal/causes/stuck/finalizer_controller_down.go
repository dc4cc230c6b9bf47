package stuck

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/podcause/podcause/internal/finalizer"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var mayNotEditPods = regexp.MustCompile(`cannot (patch|update|get|list|watch) resource \\*"pods\\*"`)

var finalizerControllerDown = &rule.Cause{
	ID: "finalizer-controller-down",
	Doc: rule.Doc{
		Title: "The finalizer's controller is scaled to zero, crashing, or lacks permission",
		Meaning: `A finalizer keeps the pod until its controller has cleaned up and removed it. The
			controller is installed and cannot do that. When its own pods have a cause, the stuck pod is
			reported under that cause.`,
		Confirm: `The controller is found from a catalogue of finalizers, from the manager that managedFields
			records, or from its Lease. It has no ready pod, its Lease has lapsed, or its log says that it may
			not edit pods. With --deep=admission an access review checks the permission.`,
		Fix:      `Get the controller working. It then finishes its clean-up and lets go by itself.`,
		Statuses: []string{"Terminating", "Completed", "Error"},
	},
	On:       rule.Terminating | rule.TerminatingObject,
	Explains: []report.Cause{"within-grace", "finalizer-pending"},
	Check: func(p *rule.Pass) {
		for _, c := range controllersOf(p) {
			f := rule.Finding{Confidence: c.confidence(), Culprit: c.ref, Finalizer: c.Finalizer, Later: !heldByFinalizers(p)}
			f.AddEvidence(describeOwner(p, c))
			if c.state == controllerDown {
				explainStopped(p, &f, c)
			} else if c.state != controllerRunning || f.Later || !lacksPermission(p, &f, c) {
				continue
			}
			noteLostNode(p, &f)
			p.Report(f)
		}
	},
}

func explainStopped(p *rule.Pass, f *rule.Finding, c *controller) {
	name := kube.QualifiedName(p, c.ref.Namespace, c.ref.Name)
	switch {
	case c.Known.BuiltIn:
		f.Summary = fmt.Sprintf("its finalizer waits for %s, which is down", controllerManager)
		f.AddEvidence(rule.ObjectEvidence(c.ref, "%s last renewed its Lease %s", controllerManager, p.Ago(c.lease.Renewed)))
		f.AddFix(fix.Text("Get %s running again.", controllerManager))
	case c.scaledToZero:
		f.Summary = fmt.Sprintf("its finalizer waits for %s, which is scaled to zero", c.name())
		f.AddEvidence(rule.ObjectEvidence(c.ref, "%s has 0 replicas", name))
		f.AddFix(fix.ScaleUp(p, c.ref))
	default:
		f.Summary = fmt.Sprintf("finalizer %s waits for %s, which is down", c.Finalizer, c.name())
		f.Upstream = c.pods
		f.AddEvidence(rule.ObjectEvidence(c.ref, "%s has 0 of %s ready", name, phrase.Count(len(c.pods), "pod")))
		f.AddFix(fix.Kubectl(p, fmt.Sprintf("Get %s running again:", c.name()), c.ref.Namespace, "describe", kube.KubectlName(c.ref)))
	}
}

func lacksPermission(p *rule.Pass, f *rule.Finding, c *controller) bool {
	user, _ := c.identity()
	if user == "" || c.Known.BuiltIn || p.Pod == nil || !kube.DeletionOverdue(p) {
		return false
	}
	denied, verb := false, "patch"
	for _, line := range controllerErrors(p, c) {
		if m := mayNotEditPods.FindStringSubmatch(line.text); m != nil && (line.ofSubject || m[1] == "list" || m[1] == "watch" || strings.Contains(line.text, p.Pod.Namespace)) {
			denied, verb = true, m[1]
			f.AddEvidence(line.quote())
			break
		}
	}
	if logged := denied; p.Scope.DeepAdmission {
		switch allowed, reviewed := p.MayPatch(p.Pod, user).Get(); {
		case reviewed && !allowed:
			denied = true
			f.AddEvidence(p.Evidencef("access-review", "%s may not patch or update the pod", user))
			if c.fit == finalizer.Named && (c.sole || logged) {
				f.Confidence = report.Confirmed
			}
		case reviewed && verb == "patch":
			return false
		}
	}
	account := strings.TrimPrefix(user, "system:serviceaccount:")
	f.Summary = fmt.Sprintf("its finalizer waits for %s, which may not %s pods", c.name(), verb)
	f.AddFix(fix.Text("Allow ServiceAccount %s to get, list, watch, patch and update pods in %s.", account, p.Pod.Namespace))
	return denied
}
