package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/nearest"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// backend is what stands behind a Service.
type backend struct {
	service *corev1.Service
	slices  evidence.Fact[[]*discoveryv1.EndpointSlice]
	// pods are those that its selector matches and that have not finished.
	pods evidence.Fact[[]*corev1.Pod]
}

func (r *run) backendOf(service *corev1.Service) backend {
	b := backend{service: service}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return b
	}
	b.slices = evidence.EndpointSlices.Select(r.Reader, service.Namespace, evidence.Selector{Labels: discoveryv1.LabelServiceName + "=" + service.Name})
	if len(service.Spec.Selector) > 0 {
		b.pods = evidence.Pods.Select(r.Reader, service.Namespace, evidence.Selector{Labels: labels.FormatLabels(service.Spec.Selector)})
		b.pods = evidence.Filter(b.pods, func(pod *corev1.Pod) bool { return !podstate.Terminal(pod) || pod.DeletionTimestamp != nil })
	}
	return b
}

func (b backend) ref() report.Ref {
	return evidence.Services.Ref(b.service.Namespace, b.service.Name)
}

func (b backend) source() string { return "service " + b.service.Namespace + "/" + b.service.Name }

func (b backend) readyEndpoints() []discoveryv1.Endpoint {
	var ready []discoveryv1.Endpoint
	for _, slice := range evidence.Seen(b.slices) {
		for _, e := range slice.Endpoints {
			if e.Conditions.Ready == nil || *e.Conditions.Ready {
				ready = append(ready, e)
			}
		}
	}
	return ready
}

// down reports whether the Service is seen to have nothing that answers. A
// backend in a crash loop counts even in the moment when it is Ready.
func (r *run) down(b backend) bool {
	pods, whole := b.pods.Get()
	if whole && len(pods) > 0 && !slices.ContainsFunc(pods, r.serves) {
		return true
	}
	if b.slices.Present() {
		return len(b.readyEndpoints()) == 0
	}
	return whole && len(pods) == 0
}

// up reports whether the Service is seen to have something that answers.
func (r *run) up(b backend) bool {
	return !r.down(b) && (len(b.readyEndpoints()) > 0 || evidence.Find(b.pods, r.serves).Present())
}

// serves reports whether a pod is Ready, and not just between two crashes.
func (r *run) serves(pod *corev1.Pod) bool {
	flickers := func(c podstate.Container) bool {
		running := c.Status.State.Running
		lasted, _ := podstate.Lifetime(c.LastRun())
		return c.Looping(r.now) && (running == nil || r.now.Sub(running.StartedAt.Time) < lasted+settleTime)
	}
	return pod.DeletionTimestamp == nil && podstate.Ready(pod) && !slices.ContainsFunc(podstate.Containers(pod), flickers)
}

// explainOutage adds to a finding why a Service has no ready endpoints, and what to do about it.
func (p *Pass) explainOutage(f *Finding, b backend) {
	name, namespace := p.qualified(b.service.Namespace, b.service.Name), b.service.Namespace
	selector := labels.FormatLabels(b.service.Spec.Selector)
	switch pods, whole := b.pods.Get(); {
	case len(b.service.Spec.Selector) == 0:
		f.prove(seen(b.source(), "%s has no selector and no ready endpoints", name))
		f.advise(step("Check what is meant to write the endpoints of Service %s.", name))
	case !whole:
		f.prove(seen(b.source(), "%s has no ready endpoints", name))
		f.advise(p.kubectl("Look at the pods behind it:", namespace, "get", "pods", "-l", selector))
	case len(pods) > 0:
		f.Upstream = pods
		f.prove(seen(b.source(), "%s has no ready endpoints: 0 of %s ready", name, phrase.Count(len(pods), "pod")))
		f.advise(p.kubectl("Find out why the pods behind it are not ready:", namespace, "describe", "pods", "-l", selector))
	default:
		f.prove(seen(b.source(), "%s is empty: no pod has %s", name, selector))
		p.explainNoPods(f, b)
	}
}

func (p *Pass) explainNoPods(f *Finding, b backend) {
	namespace := b.service.Namespace
	for _, w := range p.scalableWorkloads(namespace) {
		if s, _ := shapeOf(w.object); s.wanted == 0 && labels.SelectorFromSet(b.service.Spec.Selector).Matches(labels.Set(s.template.Labels)) {
			f.prove(seen(strings.ToLower(w.ref.Kind)+" "+namespace+"/"+w.ref.Name, "%s has 0 replicas", w.ref.Name))
			f.advise(p.scaleUp(w.ref))
			return
		}
	}
	if pod, hint := p.almostSelected(b.service); pod != "" {
		f.prove(seen("labels "+namespace+"/"+pod, "pod %s has %s", pod, hint))
		f.advise(p.kubectl("Make the Service's selector match the pods' labels:", namespace, "edit", argument(b.ref())))
		return
	}
	f.advise(step("Start the pods behind Service %s, or correct its selector.", b.service.Name))
}

type workloadObject struct {
	ref    report.Ref
	object evidence.Object
}

func (r *run) scalableWorkloads(namespace string) []workloadObject {
	var out []workloadObject
	for _, w := range evidence.Seen(evidence.Deployments.All(r.Reader, namespace)) {
		out = append(out, workloadObject{evidence.Deployments.Ref(namespace, w.Name), w})
	}
	for _, w := range evidence.Seen(evidence.StatefulSets.All(r.Reader, namespace)) {
		out = append(out, workloadObject{evidence.StatefulSets.Ref(namespace, w.Name), w})
	}
	return out
}

func (r *run) scaleUp(workload report.Ref) report.Step {
	return r.kubectl(fmt.Sprintf("Start %s again:", workload.Name), workload.Namespace, "scale", argument(workload), "--replicas=1")
}

// almostSelected finds a pod that misses a Service's selector by one label, and says how.
func (p *Pass) almostSelected(service *corev1.Service) (pod, hint string) {
	selector := service.Spec.Selector
	for _, candidate := range evidence.Seen(p.Index(evidence.Pods.Type, service.Namespace, evidence.Selector{})) {
		wrong := slices.DeleteFunc(slices.Sorted(maps.Keys(selector)), func(key string) bool { return candidate.Labels[key] == selector[key] })
		if len(wrong) != 1 || candidate.UID == p.object.GetUID() {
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

func selectsPod(s *corev1.Service, pod *corev1.Pod) bool {
	return s.Namespace == pod.Namespace && labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(pod.Labels))
}
