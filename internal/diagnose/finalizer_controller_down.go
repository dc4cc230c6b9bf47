package diagnose

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/podcause/podcause/internal/finalizer"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

var mayNotEditPods = regexp.MustCompile(`cannot (patch|update|get|list|watch) resource \\*"pods\\*"`)

var finalizerControllerDown = &Cause{
	ID: "finalizer-controller-down",
	Doc: Doc{
		Title: "The finalizer's controller is scaled to zero, crashing, or lacks permission",
		Meaning: `A finalizer keeps the pod until its controller has cleaned up and removed it. The
			controller is installed and cannot do that. When its own pods have a cause, the stuck pod is
			reported under that cause.`,
		Confirm: `The controller is found from a catalogue of finalizers, from the manager that managedFields
			records, or from its Lease. It has no ready pod, its Lease has lapsed, or its log says that it may
			not edit pods. With --deep=admission an access review checks the permission.`,
		Fix: `Get the controller working. It then finishes its clean-up and lets go by itself.`,
	},
	On:       deleting | lingering,
	Explains: []report.Cause{"within-grace", "finalizer-pending"},
	Check: func(p *Pass) {
		for _, c := range p.controllersOf() {
			f := Finding{Confidence: c.certainty(), Culprit: c.ref, Finalizer: c.Finalizer, Later: !p.heldByFinalizers()}
			f.prove(p.describeOwner(c))
			if c.presence == stopped {
				p.explainStopped(&f, c)
			} else if c.presence != working || f.Later || !p.lacksPermission(&f, c) {
				continue
			}
			p.noteLostNode(&f)
			p.Report(f)
		}
	},
}

func (c *controller) source() string {
	return strings.ToLower(c.ref.Kind) + " " + c.ref.Namespace + "/" + c.ref.Name
}

func (p *Pass) explainStopped(f *Finding, c *controller) {
	name := p.qualified(c.ref.Namespace, c.ref.Name)
	switch {
	case c.Known.BuiltIn:
		f.Summary = fmt.Sprintf("its finalizer waits for %s, which is down", controllerManager)
		f.prove(seen(c.source(), "%s last renewed its Lease %s", controllerManager, p.ago(c.lease.renewed)))
		f.advise(step("Get %s running again.", controllerManager))
	case c.scaledToZero:
		f.Summary = fmt.Sprintf("its finalizer waits for %s, which is scaled to zero", c.name())
		f.prove(seen(c.source(), "%s has 0 replicas", name))
		f.advise(p.scaleUp(c.ref))
	default:
		f.Summary = fmt.Sprintf("finalizer %s waits for %s, which is down", c.Finalizer, c.name())
		f.Upstream = c.pods
		f.prove(seen(c.source(), "%s has 0 of %s ready", name, phrase.Count(len(c.pods), "pod")))
		f.advise(p.kubectl(fmt.Sprintf("Get %s running again:", c.name()), c.ref.Namespace, "describe", argument(c.ref)))
	}
}

func (p *Pass) lacksPermission(f *Finding, c *controller) bool {
	user, _ := c.identity()
	if user == "" || c.Known.BuiltIn || p.pod == nil || !p.overdue() {
		return false
	}
	denied, verb := false, "patch"
	for _, line := range p.complaints(c) {
		if m := mayNotEditPods.FindStringSubmatch(line.text); m != nil && (line.ofSubject || m[1] == "list" || m[1] == "watch" || strings.Contains(line.text, p.pod.Namespace)) {
			denied, verb = true, m[1]
			f.prove(line.quote())
			break
		}
	}
	if logged := denied; p.scope.DeepAdmission {
		switch allowed, reviewed := p.MayPatch(p.pod, user).Get(); {
		case reviewed && !allowed:
			denied = true
			f.prove(p.here("access-review", "%s may not patch or update the pod", user))
			if c.fit == finalizer.Named && (c.sole || logged) {
				f.Confidence = report.Confirmed
			}
		case reviewed && verb == "patch":
			return false
		}
	}
	account := strings.TrimPrefix(user, "system:serviceaccount:")
	f.Summary = fmt.Sprintf("its finalizer waits for %s, which may not %s pods", c.name(), verb)
	f.advise(step("Allow ServiceAccount %s to get, list, watch, patch and update pods in %s.", account, p.pod.Namespace))
	return denied
}
