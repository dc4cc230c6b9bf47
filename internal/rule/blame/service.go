package blame

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/nearest"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// Service adds to a finding why a Service has no ready endpoints, and what to do about it.
func Service(p *rule.Pass, f *rule.Finding, b kube.Backend) {
	name, namespace := kube.QualifiedName(p, b.Service.Namespace, b.Service.Name), b.Service.Namespace
	selector := labels.FormatLabels(b.Service.Spec.Selector)
	switch pods, whole := b.Pods.Get(); {
	case len(b.Service.Spec.Selector) == 0:
		f.AddEvidence(rule.ObjectEvidence(b.Ref(), "%s has no selector and no ready endpoints", name))
		f.AddFix(fix.Text("Check the controller or person that should write the endpoints of Service %s.", name))
	case !whole:
		f.AddEvidence(rule.ObjectEvidence(b.Ref(), "%s has no ready endpoints", name))
		f.AddFix(fix.Kubectl(p, "Check the pods behind the Service:", namespace, "get", "pods", "-l", selector))
	case len(pods) > 0:
		f.Upstream = pods
		f.AddEvidence(rule.ObjectEvidence(b.Ref(), "%s has no ready endpoints: 0 of %s ready", name, phrase.Count(len(pods), "pod")))
		f.AddFix(fix.Kubectl(p, "Find out why the Service's pods are not ready:", namespace, "describe", "pods", "-l", selector))
	default:
		f.AddEvidence(rule.ObjectEvidence(b.Ref(), "%s has no pods: none matches %s", name, selector))
		explainNoPods(p, f, b)
	}
}

func explainNoPods(p *rule.Pass, f *rule.Finding, b kube.Backend) {
	namespace := b.Service.Namespace
	for _, w := range scalableWorkloads(p, namespace) {
		if s, _ := kube.SpecOf(w.object); s.Wanted == 0 && labels.SelectorFromSet(b.Service.Spec.Selector).Matches(labels.Set(s.Template.Labels)) {
			f.AddEvidence(rule.ObjectEvidence(w.ref, "%s has 0 replicas", w.ref.Name))
			f.AddFix(fix.ScaleUp(p, w.ref))
			return
		}
	}
	if pod, hint := almostMatchingPod(p, b.Service); pod != "" {
		f.AddEvidence(rule.NewEvidence("labels", namespace+"/"+pod, "pod %s has %s", pod, hint))
		f.AddFix(fix.Kubectl(p, "Make the Service's selector match the pods' labels:", namespace, "edit", kube.KubectlName(b.Ref())))
		return
	}
	f.AddFix(fix.Text("Start the pods of Service %s, or fix its selector.", b.Service.Name))
}

type workloadObject struct {
	ref    report.Ref
	object evidence.Object
}

func scalableWorkloads(p *rule.Pass, namespace string) []workloadObject {
	var out []workloadObject
	for _, w := range evidence.Seen(evidence.Deployments.All(p.Reader, namespace)) {
		out = append(out, workloadObject{evidence.Deployments.Ref(namespace, w.Name), w})
	}
	for _, w := range evidence.Seen(evidence.StatefulSets.All(p.Reader, namespace)) {
		out = append(out, workloadObject{evidence.StatefulSets.Ref(namespace, w.Name), w})
	}
	return out
}

// almostMatchingPod finds a pod that misses a Service's selector by one label, and says how.
func almostMatchingPod(p *rule.Pass, service *corev1.Service) (pod, hint string) {
	selector := service.Spec.Selector
	for _, candidate := range evidence.Seen(p.Index(evidence.Pods.Type, service.Namespace, evidence.Selector{})) {
		wrong := slices.DeleteFunc(slices.Sorted(maps.Keys(selector)), func(key string) bool { return candidate.Labels[key] == selector[key] })
		if len(wrong) != 1 || candidate.UID == p.Object.GetUID() {
			continue
		}
		key := wrong[0]
		has := candidate.Labels[key]
		if _, near := nearest.Name(selector[key], []string{has}); near || len(selector) > 1 {
			return candidate.Name, key + "=" + cmp.Or(has, "(none)")
		}
		for _, other := range slices.Sorted(maps.Keys(candidate.Labels)) {
			if candidate.Labels[other] == selector[key] {
				return candidate.Name, other + "=" + selector[key]
			}
		}
	}
	return "", ""
}
