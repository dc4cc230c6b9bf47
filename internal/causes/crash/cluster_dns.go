package crash

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
)

const dnsPort = 53

// clusterDNS finds the Service that the kubelets point pods at.
func clusterDNS(p *rule.Pass) evidence.Fact[*corev1.Service] {
	services := evidence.Services.All(p.Reader, "kube-system")
	found := evidence.Find(services, func(s *corev1.Service) bool {
		return slices.ContainsFunc(s.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == dnsPort }) && s.Spec.ClusterIP != corev1.ClusterIPNone
	})
	if found.Absent() {
		// OpenShift has its DNS Service in another namespace.
		return evidence.Services.Get(p.Reader, "openshift-dns", "dns-default")
	}
	return found
}

func usesClusterDNS(pod *corev1.Pod) bool {
	policy := cmp.Or(pod.Spec.DNSPolicy, corev1.DNSClusterFirst)
	return policy == corev1.DNSClusterFirstWithHostNet || policy == corev1.DNSClusterFirst && !pod.Spec.HostNetwork
}
