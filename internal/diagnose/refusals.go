package diagnose

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/podcause/podcause/internal/admission"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/kubeletlog"
	"github.com/podcause/podcause/report"
)

// The pods beyond dryRunRation are judged by matching.
var dryRunRation = ration{50, "dry runs on further pods", "over %d pods need one; name fewer pods"}

// tryWrite reads the dry run of a write, and reports whether that settled it.
func (p *Pass) tryWrite(w *write) bool {
	if !p.scope.DeepAdmission || !p.draw(dryRunRation, string(p.pod.UID)) {
		return false
	}
	name := ""
	if w.controller != nil {
		name = w.controller.Finalizer
	}
	result, tried := p.DryRun(p.pod, w.kind, name).Get()
	if !tried {
		return false
	}
	if result.Accepted {
		w.restored = name != "" && slices.Contains(result.Finalizers, name)
		w.accepted = !w.restored
		return w.restored
	}
	refusal, ok := admission.ParseRefusal(result.Message)
	// A dry run carries the user's identity, and the real writer may be exempt.
	if !ok || w.exempt(refusal.Name) {
		return false
	}
	w.refusal, w.certainty = refusal, report.Confirmed
	w.proof = p.here("dry-run", "%s", result.Message)
	return true
}

// sureOf says how far a refusal that was seen speaks for the real writer. A dry run carries
// the user's identity, so it does only where the rule was read and treats both alike.
func (p *Pass) sureOf(w *write) report.Confidence {
	name := w.refusal.Name
	hook, _ := w.webhook(name)
	proven := hook.Applies == admission.Yes
	switch w.refusal.Kind {
	case admission.PolicyDenied:
		alike := func(policy admission.Policy) bool {
			return policy.Name == name && (!policy.ReadsUser || policy.Denies == admission.Yes)
		}
		if proven = slices.ContainsFunc(w.policies, alike); !proven && w.certainty == report.Confirmed {
			return report.Possible
		}
	case admission.WebhookDenied:
		// Every webhook is told who writes, and many let the system's own users through.
		proven = proven && !aboutTheCaller.MatchString(w.refusal.Message) && p.writerMeetsIt(w)
	case admission.MadeInvalid:
		proven = p.soleMutator(w)
	case admission.CallFailed, admission.MutationFailed:
	}
	if !proven || w.controller != nil && w.controller.mayBeDown() {
		return report.Likely
	}
	return w.certainty
}

// writerMeetsIt reports whether the real writer is seen to be refused too: it says so, or
// it is the Job controller, and has nothing to wait for.
func (p *Pass) writerMeetsIt(w *write) bool {
	if c := w.controller; c != nil && c.Finalizer == batchv1.JobTrackingFinalizer {
		owners := p.owners(p.pod)
		return c.presence != stopped && p.overdue() && p.jobHolds() == "" && (len(owners) == 0 || !owners[0].object.Unknown())
	}
	return slices.ContainsFunc(p.writersLog(w), func(line remark) bool {
		refusal, ok := admission.ParseRefusal(line.text)
		return ok && line.ofSubject && refusal.Name == w.refusal.Name
	})
}

// soleMutator reports whether one webhook is all that can have changed the write.
func (p *Pass) soleMutator(w *write) bool {
	hooks := p.answering(w, true)
	return len(hooks) == 1 && hooks[0].Applies == admission.Yes && evidence.MutatingWebhooks.All(p.Reader, "").Present()
}

// exempt reports whether the named webhook or policy is seen to leave the real writer alone.
func (w *write) exempt(name string) bool {
	known, applies := false, false
	for _, h := range w.webhooks {
		if h.Name == name {
			known, applies = true, applies || h.Applies != admission.No
		}
	}
	for _, policy := range w.policies {
		if policy.Name == name {
			known, applies = true, applies || !policy.ReadsUser || policy.Denies != admission.No
		}
	}
	return known && !applies
}

// overhear looks for the refusal in the log of whoever makes the write.
func (p *Pass) overhear(w *write) {
	if w.later || w.accepted {
		return
	}
	for _, line := range p.writersLog(w) {
		refusal, ok := admission.ParseRefusal(line.text)
		// An old line may name a webhook that has since been removed or mended.
		if ok && line.ofSubject && w.stillStands(refusal) {
			w.refusal, w.proof, w.certainty = refusal, line.quote(), report.Likely
			return
		}
	}
}

func (p *Pass) writersLog(w *write) []remark {
	if w.controller != nil {
		return p.complaints(w.controller)
	}
	failed := kubeletlog.StatusUpdateFailed
	if w.kind == evidence.FinalDelete {
		failed = kubeletlog.FinalDeleteFailed
	}
	var out []remark
	for _, line := range p.kubeletLines() {
		out = append(out, remark{"kubelet " + p.pod.Spec.NodeName, kubeletlog.ErrField(line), failed(line)})
	}
	return out
}

func (w *write) stillStands(refusal admission.Refusal) bool {
	if refusal.Kind == admission.MadeInvalid || refusal.Kind == admission.MutationFailed {
		return true
	}
	_, isWebhook := w.webhook(refusal.Name)
	return isWebhook || slices.ContainsFunc(w.policies, func(p admission.Policy) bool { return p.Name == refusal.Name && p.Denies != admission.No })
}
