package crash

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
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/report"
)

var networkPolicyBlocks = &rule.Cause{
	ID: "network-policy-blocks",
	Doc: rule.Doc{
		Title: "A NetworkPolicy forbids the connection that fails",
		Meaning: `A policy isolates the client's egress or the server's ingress, and no rule allows this
			connection. Depending on the network plugin it times out or is refused. Policies see the pod's
			port, not the Service's, and an egress policy also blocks DNS and the API server.`,
		Confirm: `The policies on both ends are evaluated for the address in the log, and forbid it to every ready
			backend. The API does not show whether the plugin enforces them, so this is never confirmed.`,
		Fix:      `Add a rule that allows this peer and the target port.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "Running"},
	},
	On:       rule.Crashing | rule.NotReady,
	Explains: []report.Cause{"dns-failure"},
	Check: func(p *rule.Pass) {
		c := netpolicy.Connection{From: netpolicy.End{Pod: p.Pod, IP: p.Pod.Status.PodIP}, NamespaceLabels: namespaceLabels(p)}
		var d address
		clue := lastrun.ConnectClue(p)
		if clue != nil {
			d = addressOf(p, clue)
		} else if clue = lastrun.Clue(p, logread.NameNotResolved); clue != nil && clue.Detail != logread.NoSuchName && usesClusterDNS(p.Pod) {
			d, c.Protocol = address{host: "cluster DNS", port: dnsPort, service: clusterDNS(p).Or(nil)}, corev1.ProtocolUDP
			if d.service == nil {
				return
			}
		}
		var ends []netpolicy.End
		if ends, c.Port = destinations(p, d); len(ends) == 0 {
			return
		}
		var (
			direction networkingv1.PolicyType
			blocking  []*networkingv1.NetworkPolicy
		)
		for _, c.To = range ends {
			if direction, blocking = blockingPolicies(p, &c); len(blocking) == 0 {
				return
			}
		}
		reportPolicy(p, clue, d, &c, direction, blocking)
	},
}

func namespaceLabels(p *rule.Pass) func(name string) (map[string]string, bool) {
	return func(name string) (map[string]string, bool) {
		namespace, read := evidence.Namespaces.Get(p.Reader, "", name).Get()
		if !read {
			return nil, false
		}
		return namespace.Labels, true
	}
}

// destinations lists where a connection may land, and on which port.
func destinations(p *rule.Pass, d address) (ends []netpolicy.End, port int32) {
	if d.service == nil {
		_, named := asServiceName(d.host, p.Pod.Namespace)
		if d.host == "" && d.ip == "" || isLoopback(d.host) || isLoopback(d.ip) || named && d.ip == "" && !serviceNamed(p, d.host).Absent() {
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
	b := kube.BackendOf(p, d.service)
	// A backend that was not seen may be one that the policies allow.
	if !kube.ServiceUp(p, b) || b.Pods.Failed() {
		return nil, 0
	}
	for _, pod := range b.Pods.Or(nil) {
		if kube.Serves(p, pod) {
			ends = append(ends, netpolicy.End{Pod: pod, IP: pod.Status.PodIP})
		}
	}
	for _, e := range b.ReadyEndpoints() {
		if len(d.service.Spec.Selector) == 0 && len(e.Addresses) > 0 {
			ends = append(ends, netpolicy.End{IP: e.Addresses[0]})
		}
	}
	if _, served := kube.ServicePort(d.service, d.port); d.port != 0 && !served && d.service.Spec.ClusterIP != corev1.ClusterIPNone {
		return nil, 0
	}
	return ends, b.TargetPort(d.port)
}

func blockingPolicies(p *rule.Pass, c *netpolicy.Connection) (networkingv1.PolicyType, []*networkingv1.NetworkPolicy) {
	// Policies add up, so one that was not seen may allow the connection.
	policies := func(namespace string) []*networkingv1.NetworkPolicy {
		return evidence.NetworkPolicies.All(p.Reader, namespace).Or(nil)
	}
	egress := c.Blocking(networkingv1.PolicyTypeEgress, policies(p.Pod.Namespace))
	if len(egress) > 0 || c.To.Pod == nil {
		return networkingv1.PolicyTypeEgress, egress
	}
	return networkingv1.PolicyTypeIngress, c.Blocking(networkingv1.PolicyTypeIngress, policies(c.To.Pod.Namespace))
}

func reportPolicy(p *rule.Pass, clue *logread.Clue, d address, c *netpolicy.Connection, direction networkingv1.PolicyType, blocking []*networkingv1.NetworkPolicy) {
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
		target = "Service " + kube.QualifiedName(p, d.service.Namespace, d.service.Name)
	}
	if c.Port != 0 {
		port = fmt.Sprintf("target port %d", c.Port)
	}
	f := lastrun.NewFinding(p, clue, fmt.Sprintf("NetworkPolicy %s blocks it from %s", kube.QualifiedName(p, blamed.Namespace, blamed.Name), target))
	f.Culprit = evidence.NetworkPolicies.Ref(blamed.Namespace, blamed.Name)
	if !d.guessed {
		f.Confidence = report.Likely
	}
	traffic := "ingress from this pod"
	if direction == networkingv1.PolicyTypeEgress {
		traffic = "egress to " + target
	}
	f.AddEvidence(rule.NewEvidence("policy", blamed.Namespace+"/"+blamed.Name, "no rule of %s allows %s on %s", phrase.List(names), traffic, port))
	f.AddFix(fix.Kubectl(p, fmt.Sprintf("Allow %s on %s:", traffic, port), blamed.Namespace, "edit", kube.KubectlName(f.Culprit)))
	p.Report(f)
}
