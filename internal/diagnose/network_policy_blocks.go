package diagnose

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/netpolicy"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var networkPolicyBlocks = &Cause{
	ID: "network-policy-blocks",
	Doc: Doc{
		Title: "A NetworkPolicy forbids the connection that fails",
		Meaning: `A policy isolates the client's egress or the server's ingress, and no rule allows this
			connection. Depending on the network plugin it times out or is refused. Policies see the pod's
			port, not the Service's, and an egress policy also blocks DNS and the API server.`,
		Confirm: `The policies on both ends are evaluated for the address in the log, and forbid it to every ready
			backend. The API does not show whether the plugin enforces them, so this is never confirmed.`,
		Fix: `Add a rule that allows this peer and the target port.`,
	},
	On:       crashing | unready,
	Explains: []report.Cause{"dns-failure"},
	Check: func(p *Pass) {
		c := netpolicy.Connection{From: netpolicy.End{Pod: p.pod, IP: p.pod.Status.PodIP}, NamespaceLabels: p.namespaceLabels}
		var d dialled
		if clue := p.connectClue(); clue != nil {
			d = p.trace(clue)
		} else if clue := p.clue(logread.NameNotResolved); clue != nil && clue.Detail != logread.NoSuchName && usesClusterDNS(p.pod) {
			d, c.Protocol = dialled{host: "cluster DNS", port: dnsPort, service: p.clusterDNS().Or(nil)}, corev1.ProtocolUDP
			if d.service == nil {
				return
			}
		}
		var ends []netpolicy.End
		if ends, c.Port = p.farEnds(d); len(ends) == 0 {
			return
		}
		var (
			direction networkingv1.PolicyType
			blocking  []*networkingv1.NetworkPolicy
		)
		for _, c.To = range ends {
			if direction, blocking = p.blockingPolicies(&c); len(blocking) == 0 {
				return
			}
		}
		p.reportPolicy(d, &c, direction, blocking)
	},
}

func (r *run) namespaceLabels(name string) (map[string]string, bool) {
	namespace, read := evidence.Namespaces.Get(r.Reader, "", name).Get()
	if !read {
		return nil, false
	}
	return namespace.Labels, true
}

// farEnds lists where a connection may land, and on which port.
func (p *Pass) farEnds(d dialled) (ends []netpolicy.End, port int32) {
	if d.service == nil {
		_, named := asServiceName(d.host, p.pod.Namespace)
		if d.host == "" && d.ip == "" || isLoopback(d.host) || isLoopback(d.ip) || named && d.ip == "" && !p.serviceNamed(d.host).Absent() {
			return nil, 0
		}
		end := netpolicy.End{IP: d.ip}
		if d.ip != "" {
			pods, whole := evidence.Pods.Select(p.Reader, "", evidence.Selector{Fields: fields.OneTermEqualSelector("status.podIP", d.ip).String()}).Get()
			if !whole {
				return nil, 0
			}
			for _, pod := range pods {
				if !pod.Spec.HostNetwork && !podstate.Terminal(pod) {
					end.Pod = pod
				}
			}
		}
		return []netpolicy.End{end}, d.port
	}
	b := p.backendOf(d.service)
	// A backend that was not seen may be one that the policies allow.
	if !p.up(b) || b.pods.Failed() {
		return nil, 0
	}
	for _, pod := range b.pods.Or(nil) {
		if p.serves(pod) {
			ends = append(ends, netpolicy.End{Pod: pod, IP: pod.Status.PodIP})
		}
	}
	for _, e := range b.readyEndpoints() {
		if len(d.service.Spec.Selector) == 0 && len(e.Addresses) > 0 {
			ends = append(ends, netpolicy.End{IP: e.Addresses[0]})
		}
	}
	if _, served := servicePort(d.service, d.port); d.port != 0 && !served && d.service.Spec.ClusterIP != corev1.ClusterIPNone {
		return nil, 0
	}
	return ends, b.targetPort(d.port)
}

func (p *Pass) blockingPolicies(c *netpolicy.Connection) (networkingv1.PolicyType, []*networkingv1.NetworkPolicy) {
	// Policies add up, so one that was not seen may allow the connection.
	policies := func(namespace string) []*networkingv1.NetworkPolicy {
		return evidence.NetworkPolicies.All(p.Reader, namespace).Or(nil)
	}
	egress := c.Blocking(networkingv1.PolicyTypeEgress, policies(p.pod.Namespace))
	if len(egress) > 0 || c.To.Pod == nil {
		return networkingv1.PolicyTypeEgress, egress
	}
	return networkingv1.PolicyTypeIngress, c.Blocking(networkingv1.PolicyTypeIngress, policies(c.To.Pod.Namespace))
}

func (p *Pass) reportPolicy(d dialled, c *netpolicy.Connection, direction networkingv1.PolicyType, blocking []*networkingv1.NetworkPolicy) {
	// A policy that has rules was meant to allow something, so it is the one to edit.
	blamed := blocking[0]
	var names []string
	for _, policy := range blocking {
		names = append(names, policy.Name)
		if len(policy.Spec.Ingress)+len(policy.Spec.Egress) > 0 {
			blamed = policy
		}
	}
	target, port := d.String(), "that port"
	if d.service != nil && d.port != dnsPort {
		target = "Service " + p.qualified(d.service.Namespace, d.service.Name)
	}
	if c.Port != 0 {
		port = fmt.Sprintf("target port %d", c.Port)
	}
	f := p.fromClue(fmt.Sprintf("NetworkPolicy %s blocks it from %s", p.qualified(blamed.Namespace, blamed.Name), target))
	f.Culprit = evidence.NetworkPolicies.Ref(blamed.Namespace, blamed.Name)
	if !d.guessed {
		f.Confidence = report.Likely
	}
	rule := "ingress from this pod"
	if direction == networkingv1.PolicyTypeEgress {
		rule = "egress to " + target
	}
	f.prove(seen("policy "+blamed.Namespace+"/"+blamed.Name, "no rule of %s allows %s on %s", phrase.List(names), rule, port))
	f.advise(p.kubectl(fmt.Sprintf("Allow %s on %s:", rule, port), blamed.Namespace, "edit", argument(f.Culprit)))
	p.Report(f)
}
