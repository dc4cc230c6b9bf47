package describe

import (
	"net"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/sink"
)

var servicePort = regexp.MustCompile(`^(?:(\S+)\s+)?([\w-]+)/(\w+)$`)

func readService(top fields, dst sink.Sink) error {
	service := &corev1.Service{ObjectMeta: readMeta(top), Spec: corev1.ServiceSpec{
		Selector:        top.get("Selector").pairs(),
		Type:            corev1.ServiceType(top.text("Type")),
		ClusterIP:       top.text("IP"),
		ExternalName:    top.text("External Name"),
		SessionAffinity: corev1.ServiceAffinity(top.text("Session Affinity")),
	}}
	if ips := top.text("IPs"); ips != "" {
		service.Spec.ClusterIPs = strings.Split(ips, ",")
	}
	slice := &endpoints{seen: map[string]bool{}}
	// Each Port line is followed by the other lines about that port.
	port := &corev1.ServicePort{}
	for _, f := range top {
		switch m := servicePort.FindStringSubmatch(f.value); {
		case f.key == "Endpoints":
			slice.add(*port, f.value)
		case f.key == "Port" && m == nil:
			return f.expected("a port such as 80/TCP")
		case f.key == "Port":
			service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: valueOrEmpty(m[1]), Port: Int32(m[2]), Protocol: corev1.Protocol(m[3])})
			port = &service.Spec.Ports[len(service.Spec.Ports)-1]
		case f.key == "TargetPort" && m != nil:
			port.TargetPort = intstr.Parse(m[2])
		case f.key == "NodePort" && m != nil:
			port.NodePort = Int32(m[2])
		}
	}
	name, namespace := service.Name, service.Namespace
	dst.Limit(evidence.Limit{
		What:    "the pods behind Service " + name,
		Why:     "kubectl describe prints only the first few addresses",
		Command: Kubectl(namespace, "get", "endpointslices", "-l", discoveryv1.LabelServiceName+"="+name, "-o", "yaml"),
	})
	dst.Object(evidence.Services.Type, service, evidence.Described)
	if top.has("Endpoints") {
		slice.ObjectMeta = metav1.ObjectMeta{Name: name, Namespace: namespace, Labels: map[string]string{discoveryv1.LabelServiceName: name}}
		dst.Object(evidence.EndpointSlices.Type, &slice.EndpointSlice, evidence.Described)
	}
	SendEvents(dst, readEvents(top.get("Events"), corev1.ObjectReference{APIVersion: "v1", Kind: "Service", Namespace: namespace, Name: name}), evidence.Described)
	return nil
}

// endpoints gathers the addresses of all of a Service's ports. Their readiness
// stays unset: some versions of kubectl list the addresses that are not ready too.
type endpoints struct {
	discoveryv1.EndpointSlice
	seen map[string]bool
}

func (e *endpoints) add(port corev1.ServicePort, list string) {
	list, _, _ = strings.Cut(list, " + ")
	var number int32
	for address := range strings.SplitSeq(list, ",") {
		host, digits, err := net.SplitHostPort(strings.TrimSpace(address))
		if err != nil {
			host = address
		}
		ip := net.ParseIP(host)
		if ip == nil {
			continue
		}
		number = Int32(digits)
		if e.AddressType = discoveryv1.AddressTypeIPv6; ip.To4() != nil {
			e.AddressType = discoveryv1.AddressTypeIPv4
		}
		if !e.seen[host] {
			e.seen[host] = true
			e.Endpoints = append(e.Endpoints, discoveryv1.Endpoint{Addresses: []string{host}})
		}
	}
	if number != 0 {
		e.Ports = append(e.Ports, discoveryv1.EndpointPort{Name: &port.Name, Protocol: &port.Protocol, Port: &number})
	}
}
