package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

// Backend is a Service with its endpoints and pods.
type Backend struct {
	Service *corev1.Service
	Slices  evidence.Fact[[]*discoveryv1.EndpointSlice]
	// Pods are those that its selector matches and that have not finished.
	Pods evidence.Fact[[]*corev1.Pod]
}

// BackendOf reads a Service's endpoints and pods.
func BackendOf(p *rule.Pass, service *corev1.Service) Backend {
	b := Backend{Service: service}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return b
	}
	b.Slices = evidence.EndpointSlices.Select(p.Reader, service.Namespace, evidence.Selector{Labels: discoveryv1.LabelServiceName + "=" + service.Name})
	if len(service.Spec.Selector) > 0 {
		b.Pods = evidence.Pods.Select(p.Reader, service.Namespace, evidence.Selector{Labels: labels.FormatLabels(service.Spec.Selector)})
		b.Pods = evidence.Filter(b.Pods, func(pod *corev1.Pod) bool { return !podstate.Terminal(pod) || pod.DeletionTimestamp != nil })
	}
	return b
}

// Ref names the Service.
func (b Backend) Ref() report.Ref {
	return evidence.Services.Ref(b.Service.Namespace, b.Service.Name)
}

// ReadyEndpoints lists the ready endpoints that were seen.
func (b Backend) ReadyEndpoints() []discoveryv1.Endpoint {
	var ready []discoveryv1.Endpoint
	for _, slice := range evidence.Seen(b.Slices) {
		for _, e := range slice.Endpoints {
			if e.Conditions.Ready == nil || *e.Conditions.Ready {
				ready = append(ready, e)
			}
		}
	}
	return ready
}

// ServiceDown reports whether the Service is known to have nothing that answers. A
// backend in a crash loop counts even in the moment when it is Ready.
func ServiceDown(p *rule.Pass, b Backend) bool {
	pods, whole := b.Pods.Get()
	if whole && len(pods) > 0 && !slices.ContainsFunc(pods, rule.With(p, Serves)) {
		return true
	}
	if b.Slices.Present() {
		return len(b.ReadyEndpoints()) == 0
	}
	return whole && len(pods) == 0
}

// ServiceUp reports whether the Service is known to have something that answers.
func ServiceUp(p *rule.Pass, b Backend) bool {
	return !ServiceDown(p, b) && (len(b.ReadyEndpoints()) > 0 || evidence.Find(b.Pods, rule.With(p, Serves)).Present())
}

// Serves reports whether a pod is Ready, and not just between two crashes.
func Serves(p *rule.Pass, pod *corev1.Pod) bool {
	betweenCrashes := func(c podstate.Container) bool {
		running := c.Status.State.Running
		lasted, _ := podstate.Lifetime(c.LastRun())
		return c.Looping(p.Now) && (running == nil || p.Now.Sub(running.StartedAt.Time) < lasted+SettleTime)
	}
	return pod.DeletionTimestamp == nil && podstate.Ready(pod) && !slices.ContainsFunc(podstate.Containers(pod), betweenCrashes)
}

// SelectsPod reports whether a Service's selector matches a pod.
func SelectsPod(s *corev1.Service, pod *corev1.Pod) bool {
	return s.Namespace == pod.Namespace && labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(pod.Labels))
}

// ServicePort finds one of a Service's ports. Zero stands for its only one.
func ServicePort(s *corev1.Service, port int32) (corev1.ServicePort, bool) {
	for _, candidate := range s.Spec.Ports {
		if candidate.Port == port || port == 0 && len(s.Spec.Ports) == 1 {
			return candidate, true
		}
	}
	return corev1.ServicePort{}, false
}

// TargetPort is the port on the pods that a Service's port leads to, or zero.
func (b Backend) TargetPort(port int32) int32 {
	if b.Service.Spec.ClusterIP == corev1.ClusterIPNone && port != 0 {
		return port
	}
	front, ok := ServicePort(b.Service, port)
	if !ok {
		return 0
	}
	for _, slice := range evidence.Seen(b.Slices) {
		for _, back := range slice.Ports {
			if back.Port != nil && (back.Name == nil || *back.Name == front.Name) {
				return *back.Port
			}
		}
	}
	return front.TargetPort.IntVal
}
