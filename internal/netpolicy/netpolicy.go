// Package netpolicy decides whether NetworkPolicies allow a connection.
package netpolicy

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/podcause/podcause/internal/podstate"
)

// End is one end of a connection: a pod, or an address outside the pod network.
type End struct {
	Pod *corev1.Pod
	// IP may be empty for an outside host known only by name.
	IP string
}

// Connection is traffic from a pod to a port, after any Service has translated it.
type Connection struct {
	From, To End
	// Port is zero when it is not known.
	Port     int32
	Protocol corev1.Protocol
	// NamespaceLabels returns a namespace's labels, and false when they cannot be seen.
	NamespaceLabels func(name string) (map[string]string, bool)
}

// Blocking returns the policies that isolate one end of the connection in the
// given direction, when none of them allows it. The policies are those of that
// end's namespace. Whatever is not known counts as allowed.
func (c *Connection) Blocking(direction networkingv1.PolicyType, policies []*networkingv1.NetworkPolicy) []*networkingv1.NetworkPolicy {
	self, other := c.From, c.To
	if direction == networkingv1.PolicyTypeIngress {
		self, other = c.To, c.From
	}
	if self.Pod == nil || self.Pod.Spec.HostNetwork {
		return nil
	}
	var isolating []*networkingv1.NetworkPolicy
	for _, p := range policies {
		if !slices.Contains(p.Spec.PolicyTypes, direction) || !podstate.Selects(&p.Spec.PodSelector, self.Pod.Labels) {
			continue
		}
		if c.allowedBy(p, direction, other) {
			return nil
		}
		isolating = append(isolating, p)
	}
	return isolating
}

func (c *Connection) allowedBy(p *networkingv1.NetworkPolicy, direction networkingv1.PolicyType, other End) bool {
	allows := func(peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) bool {
		isOther := func(peer networkingv1.NetworkPolicyPeer) bool { return c.peerIs(peer, p.Namespace, other) }
		return (len(ports) == 0 || slices.ContainsFunc(ports, c.portIs)) && (len(peers) == 0 || slices.ContainsFunc(peers, isOther))
	}
	if direction == networkingv1.PolicyTypeIngress {
		return slices.ContainsFunc(p.Spec.Ingress, func(r networkingv1.NetworkPolicyIngressRule) bool { return allows(r.From, r.Ports) })
	}
	return slices.ContainsFunc(p.Spec.Egress, func(r networkingv1.NetworkPolicyEgressRule) bool { return allows(r.To, r.Ports) })
}

func (c *Connection) peerIs(peer networkingv1.NetworkPolicyPeer, namespace string, end End) bool {
	switch {
	case peer.IPBlock != nil:
		ip, err := netip.ParseAddr(end.IP)
		within := func(cidr string) bool {
			prefix, err := netip.ParsePrefix(cidr)
			return err == nil && prefix.Contains(ip)
		}
		return err != nil || within(peer.IPBlock.CIDR) && !slices.ContainsFunc(peer.IPBlock.Except, within)
	case end.Pod == nil, peer.PodSelector != nil && !podstate.Selects(peer.PodSelector, end.Pod.Labels):
		return false
	case peer.NamespaceSelector == nil:
		return end.Pod.Namespace == namespace
	}
	set, known := c.NamespaceLabels(end.Pod.Namespace)
	return !known || podstate.Selects(peer.NamespaceSelector, set)
}

func (c *Connection) portIs(p networkingv1.NetworkPolicyPort) bool {
	switch {
	case ptr.Deref(p.Protocol, corev1.ProtocolTCP) != cmp.Or(c.Protocol, corev1.ProtocolTCP):
		return false
	case p.Port == nil || c.Port == 0:
		return true
	case p.Port.Type == intstr.String:
		return c.To.Pod != nil && slices.ContainsFunc(c.To.Pod.Spec.Containers, func(container corev1.Container) bool {
			return slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool {
				return port.Name == p.Port.StrVal && port.ContainerPort == c.Port
			})
		})
	case p.EndPort != nil:
		return p.Port.IntVal <= c.Port && c.Port <= *p.EndPort
	}
	return p.Port.IntVal == c.Port
}
