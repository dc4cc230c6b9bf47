package crash

import (
	"cmp"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/spec"
)

// serviceName is the Service that a host name may refer to.
type serviceName struct {
	namespace, name string
	// internal is set when the host name can only be a Service's: it is a single label, or is under svc.
	internal bool
}

// asServiceName reads SERVICE, SERVICE.NAMESPACE, or either kind of name under svc.
func asServiceName(host, namespace string) (serviceName, bool) {
	parts := strings.Split(strings.TrimSuffix(strings.ToLower(host), "."), ".")
	switch svc := slices.Index(parts, "svc"); {
	case host == "" || isLoopback(host) || net.ParseIP(host) != nil:
		return serviceName{}, false
	case svc >= 2:
		return serviceName{parts[svc-1], parts[svc-2], true}, true
	case len(parts) == 1 || svc == 1:
		return serviceName{namespace, parts[0], true}, true
	case len(parts) == 2:
		return serviceName{parts[1], parts[0], false}, true
	}
	return serviceName{}, false
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return host == "localhost" || err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}

// serviceNamed finds the Service behind a host name.
func serviceNamed(p *rule.Pass, host string) evidence.Fact[*corev1.Service] {
	name, ok := asServiceName(host, p.Pod.Namespace)
	if !ok {
		return evidence.Fact[*corev1.Service]{State: evidence.Absent}
	}
	found := evidence.Services.Get(p.Reader, name.namespace, name.name)
	if found.Present() || name.internal {
		return found
	}
	// POD.SERVICE names one pod of a headless Service in this namespace.
	if headless := evidence.Services.Get(p.Reader, p.Pod.Namespace, name.namespace); headless.Present() {
		return headless
	}
	return found
}

// serviceAt finds the Service that has a cluster IP, looking in the pod's own namespace first.
func serviceAt(p *rule.Pass, ip string) *corev1.Service {
	for _, namespace := range []string{p.Pod.Namespace, ""} {
		services := evidence.Services.All(p.Reader, namespace)
		for _, s := range evidence.Seen(services) {
			if s.Spec.ClusterIP == ip || slices.Contains(s.Spec.ClusterIPs, ip) {
				return s
			}
		}
		if services.Pending() {
			break
		}
	}
	return nil
}

// address is the address that a log says could not be reached, traced into the cluster.
type address struct {
	host, ip string
	port     int32
	// service is nil for an address that is not a Service's.
	service *corev1.Service
	// guessed is set when the log gave no address, and it was guessed from the spec.
	guessed bool
}

func (addr address) String() string {
	if addr.port == 0 {
		return cmp.Or(addr.host, addr.ip)
	}
	return net.JoinHostPort(cmp.Or(addr.host, addr.ip), strconv.Itoa(int(addr.port)))
}

func (addr address) onLoopback() bool { return isLoopback(addr.host) || isLoopback(addr.ip) }

func addressOf(p *rule.Pass, clue *logread.Clue) address {
	addr := address{host: clue.Host, ip: clue.IP, port: int32(clue.Port)}
	if net.ParseIP(addr.host) != nil {
		addr.host, addr.ip = "", addr.host
	}
	if addr.host == "" && addr.ip == "" {
		return guessAddress(p, addr)
	}
	if addr.service = serviceNamed(p, addr.host).Or(nil); addr.service == nil && addr.ip != "" && !isLoopback(addr.ip) {
		addr.service = serviceAt(p, addr.ip)
	}
	return addr
}

var hostWord = regexp.MustCompile(`[A-Za-z0-9][A-Za-z0-9.-]*`)

// guessAddress covers a log that gives no address, when the container's command or environment names exactly one Service that fits.
func guessAddress(p *rule.Pass, addr address) address {
	settings := spec.CommandAndEnv(p)
	words := hostWord.FindAllString(settings, -1)
	var named []*corev1.Service
	// Only the whole list shows that no second Service could be meant.
	for _, s := range evidence.Services.All(p.Reader, p.Pod.Namespace).Or(nil) {
		isService := func(word string) bool {
			name, ok := asServiceName(word, p.Pod.Namespace)
			return word == s.Spec.ClusterIP || ok && name.name == s.Name && name.namespace == s.Namespace
		}
		injected := strings.ToUpper(spec.EnvVarName.Replace(s.Name)) + "_SERVICE_HOST"
		selectsThisPod := len(s.Spec.Selector) > 0 && kube.SelectsPod(s, p.Pod)
		if _, serves := kube.ServicePort(s, addr.port); !selectsThisPod && (addr.port == 0 || serves) && (slices.ContainsFunc(words, isService) || strings.Contains(settings, injected)) {
			named = append(named, s)
		}
	}
	if len(named) == 1 {
		addr.service, addr.host, addr.guessed = named[0], named[0].Name, true
	}
	return addr
}

const clusterDNSName, dnsPort = "cluster DNS", 53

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
