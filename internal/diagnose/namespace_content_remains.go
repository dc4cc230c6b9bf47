package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/admission"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

// mostContent bounds the objects of one namespace that are examined or quoted.
const mostContent = 50

// Counting what is in a namespace takes a request for each type.
var contentRation = ration{3, "the content of further namespaces", "over %d namespaces are being deleted; name one"}

var namespaceContentRemains = &Cause{
	ID: "namespace-content-remains",
	Doc: Doc{
		Title: "A namespace waits for the objects in it",
		Meaning: `A namespace goes last. It is reported under the cause of what it waits for. kubectl get all misses most kinds
			of object, and the namespace's own conditions can say that nothing remains while pods do.`,
		Confirm: `Every type that the server has is listed in the namespace, and the objects that remain are named with their finalizers.`,
		Fix:     `Deal with those objects. Emptying the namespace's finalizers strands them, and they return when the name is reused.`,
	},
	On:   lingering,
	Seek: contentOfNamespaces,
	Check: func(p *Pass) {
		ns, ok := p.object.(*corev1.Namespace)
		if !ok || len(ns.Spec.Finalizers) == 0 {
			return
		}
		content, whole := p.contentOf(ns)
		f := Finding{Confidence: report.Confirmed, Summary: "its deletion waits for " + phrase.Count(len(content), "object")}
		if !whole {
			f.Confidence = report.Likely
		}
		for _, s := range content[:min(len(content), mostContent)] {
			text := argument(s.ref)
			if held := s.object.GetFinalizers(); len(held) > 0 {
				text += ", with finalizer " + phrase.List(held)
			}
			f.prove(p.here("content", "%s", text))
			f.Awaits = append(f.Awaits, s.ref)
		}
		if len(content) == 0 {
			said := trueCondition(ns, corev1.NamespaceContentRemaining)
			if whole || said == "" {
				return
			}
			f.Summary = "its deletion waits for objects in it"
			f.prove(p.here("status", "%s %s", said, trueCondition(ns, corev1.NamespaceFinalizersRemaining)))
		} else if len(content) == 1 {
			f.Summary = "its deletion waits for " + argument(content[0].ref)
		}
		if refusal, refused := admission.ParseRefusal(trueCondition(ns, corev1.NamespaceDeletionContentFailure)); refused {
			f.Awaits = nil
			f.Evidence = slices.Insert(f.Evidence, 0, p.here("status", "%s: %s", refusal.Name, refusal.Message))
			p.blameAdmission(&f, refusal, "the deletion of its content")
		} else if len(content) > 0 && !slices.ContainsFunc(content, p.overstays) && p.now.Sub(ns.DeletionTimestamp.Time) < silentTime || p.onlyDraining(content) {
			f.Severity = report.Info
			// What could not be listed may be stuck.
			if !whole {
				f.Severity = report.Warning
			}
			f.advise(step("Wait."))
		} else if len(content) > 0 && content[0].object.GetDeletionTimestamp() == nil {
			f.Confidence = report.Likely
			f.prove(p.here("content", "nothing in it is being deleted, so %s may be down or held up", controllerManager))
		}
		f.advise(step("Deal with what remains in %s, and leave its own finalizers alone.", ns.Name))
		p.Report(f)
	},
}

// onlyDraining reports whether a namespace waits for pods that are all within their
// grace period. Nothing else in it is deleted before they have gone.
func (r *run) onlyDraining(content []*subject) bool {
	return !slices.ContainsFunc(content, r.overstays) && slices.ContainsFunc(content, func(s *subject) bool { return s.pod != nil && s.pod.DeletionTimestamp != nil })
}

// contentOf lists what is left in a namespace, with what is stuck first.
func (r *run) contentOf(ns *corev1.Namespace) (content []*subject, whole bool) {
	pods := evidence.Pods.All(r.Reader, ns.Name)
	for _, pod := range evidence.Seen(pods) {
		content = append(content, podSubject(pod, deleting))
	}
	if !r.draw(contentRation, ns.Name) {
		return content, false
	}
	types := r.NamespacedTypes()
	whole = pods.Present() && types.Present()
	for _, t := range evidence.Seen(types) {
		// Events record the deletion, and metrics are not stored.
		if t.Type == evidence.Pods.Type || t.Kind == "Event" || t.GVK().Group == evidence.PodMetrics.GVK().Group {
			continue
		}
		found := r.Index(t.Type, ns.Name, evidence.Selector{})
		whole = whole && !found.Unknown()
		for _, o := range evidence.Seen(found) {
			content = append(content, &subject{symptom: lingering, kind: t.Type, ref: t.Ref(ns.Name, o.Name), object: o})
		}
	}
	stuck := slices.DeleteFunc(slices.Clone(content), func(s *subject) bool { return s.object.GetDeletionTimestamp() == nil })
	// The rest waits its turn behind those.
	if len(stuck) > 0 {
		return stuck, whole
	}
	return content, whole
}

// contentOfNamespaces makes a subject of each stuck object in the namespaces that wait.
func contentOfNamespaces(r *run) []*subject {
	var out []*subject
	for _, v := range slices.Clone(r.verdicts) {
		ns, ok := v.object.(*corev1.Namespace)
		if !ok {
			continue
		}
		content, _ := r.contentOf(ns)
		for _, s := range content[:min(len(content), mostContent)] {
			switch _, examined := r.byObject[s.ref]; {
			case examined:
			case s.pod != nil:
				out = append(out, r.triage(s.pod)...)
			case !r.overstays(s):
			case s.kind == evidence.Claims.Type:
				if claim, ok := evidence.Claims.Get(r.Reader, ns.Name, s.ref.Name).Get(); ok {
					s.object = claim
					out = append(out, s)
				}
			// An owner that waits for its dependents is found from those.
			case !slices.Contains(s.object.GetFinalizers(), metav1.FinalizerDeleteDependents):
				out = append(out, s)
			}
		}
	}
	return out
}
