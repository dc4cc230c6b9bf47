package diagnose

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// noteOtherFinalizers adds to a finding about one finalizer what was found of each of the others.
func (p *Pass) noteOtherFinalizers(f *Finding) {
	for _, name := range p.pod.Finalizers {
		if i := slices.IndexFunc(p.findings, func(other *Finding) bool { return other.Finalizer == name }); i >= 0 && f.Finalizer != "" && name != f.Finalizer {
			f.Evidence = append(slices.Clip(f.Evidence), p.here("finalizer", "%s holds it too: %s", name, p.findings[i].Summary))
		}
	}
}

func (p *Pass) describeDeletion() *report.Deletion {
	return &report.Deletion{
		Deadline:           p.pod.DeletionTimestamp.UTC(),
		GracePeriodSeconds: int64(podstate.Grace(p.pod).Seconds()),
		BegunBy:            begunBy(p.pod),
		ShownAs:            p.shownAs(),
		Finalizers:         p.pod.Finalizers,
		Endpoints:          p.endpoints(),
	}
}

var disruptors = map[string]string{
	"PreemptionByScheduler":        "the scheduler, to make room for another pod",
	"DeletionByTaintManager":       "the taint manager, for a NoExecute taint",
	"DeletionByDeviceTaintManager": "the taint manager, for a tainted device",
	"EvictionByEvictionAPI":        "an eviction, as in a drain",
	"DeletionByPodGC":              "the pod garbage collector, as its node is gone",
	"TerminationByKubelet":         "the kubelet",
}

func begunBy(pod *corev1.Pod) string {
	c := podstate.Condition(pod, corev1.DisruptionTarget)
	if c == nil || c.Status != corev1.ConditionTrue {
		return ""
	}
	return cmp.Or(disruptors[c.Reason], c.Reason)
}

// shownAs is the STATUS that kubectl prints for a finished pod that is being
// deleted. From Kubernetes 1.31 that is no longer "Terminating".
func (p *Pass) shownAs() string {
	pod := p.pod
	if !podstate.Terminal(pod) {
		return ""
	}
	// The API server is at least as new as the kubelet. With an older one, it may be older too.
	if node, ok := p.nodeOf(pod).node.Get(); ok {
		if v, err := version.ParseGeneric(node.Status.NodeInfo.KubeletVersion); err == nil && v.LessThan(version.MajorMinor(1, 31)) {
			return ""
		}
	}
	for _, s := range pod.Status.ContainerStatuses {
		if done := s.State.Terminated; done != nil && done.Reason != "" {
			return done.Reason
		}
	}
	return cmp.Or(pod.Status.Reason, string(pod.Status.Phase))
}

// mostDrainingNamespaces bounds the requests for a detail that no cause rests on.
const mostDrainingNamespaces = 8

// endpoints lists the Services that still hold the pod's address.
func (p *Pass) endpoints() []report.Endpoint {
	if podstate.Terminal(p.pod) || p.pod.Status.PodIP == "" || !p.allow("endpoints", p.pod.Namespace, mostDrainingNamespaces) {
		return nil
	}
	var out []report.Endpoint
	for _, slice := range evidence.Seen(evidence.EndpointSlices.All(p.Reader, p.pod.Namespace)) {
		for _, e := range slice.Endpoints {
			if e.TargetRef == nil || e.TargetRef.UID != p.pod.UID {
				continue
			}
			c := e.Conditions
			entry := report.Endpoint{
				Service:     cmp.Or(slice.Labels[discoveryv1.LabelServiceName], slice.Name),
				Serving:     c.Serving == nil || *c.Serving,
				Terminating: c.Terminating != nil && *c.Terminating,
			}
			if !slices.Contains(out, entry) {
				out = append(out, entry)
			}
		}
	}
	return out
}
