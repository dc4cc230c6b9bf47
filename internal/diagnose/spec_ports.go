package diagnose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
)

var (
	portArgument = regexp.MustCompile(`(?i)(?:^|\s)(?:-p|-l ?p|--?(?:(?:https?|server|web|grpc|health|probe|metrics|secure|listen|bind)[._-])*(?:port|listen|bind|addr|address)|http\.server)[= ]+(?:\S*:)?(\d{2,5})\b`)
	portVariable = regexp.MustCompile(`^(?:(?:HTTP|HTTPS|SERVER|APP|WEB|GRPC|LISTEN)_)?PORT$`)
)

// configuredPorts lists the ports that a container's command line or environment tells it to serve.
func configuredPorts(c *corev1.Container) []int32 {
	var texts []string
	for _, m := range portArgument.FindAllStringSubmatch(strings.Join(slices.Concat(c.Command, c.Args), " "), -1) {
		texts = append(texts, m[1])
	}
	for _, v := range c.Env {
		if portVariable.MatchString(v.Name) {
			texts = append(texts, v.Value)
		}
	}
	var ports []int32
	for _, text := range texts {
		if n, err := strconv.ParseUint(text, 10, 16); err == nil && !slices.Contains(ports, int32(n)) {
			ports = append(ports, int32(n))
		}
	}
	return ports
}

// offeredPorts adds to configuredPorts those that the container declares.
func offeredPorts(c *corev1.Container) []int32 {
	ports := configuredPorts(c)
	for _, declared := range c.Ports {
		if !slices.Contains(ports, declared.ContainerPort) {
			ports = append(ports, declared.ContainerPort)
		}
	}
	return ports
}

func listPorts[N int | int32](ports []N) string {
	texts := make([]string, len(ports))
	for i, port := range ports {
		texts[i] = strconv.Itoa(int(port))
	}
	return phrase.List(texts)
}

// servicePort finds one of a Service's ports. Zero stands for its only one.
func servicePort(s *corev1.Service, port int32) (corev1.ServicePort, bool) {
	for _, candidate := range s.Spec.Ports {
		if candidate.Port == port || port == 0 && len(s.Spec.Ports) == 1 {
			return candidate, true
		}
	}
	return corev1.ServicePort{}, false
}

// targetPort is the port on the pods that a Service's port leads to, or zero.
func (b backend) targetPort(port int32) int32 {
	if b.service.Spec.ClusterIP == corev1.ClusterIPNone && port != 0 {
		return port
	}
	front, ok := servicePort(b.service, port)
	if !ok {
		return 0
	}
	for _, slice := range evidence.Seen(b.slices) {
		for _, back := range slice.Ports {
			if back.Port != nil && (back.Name == nil || *back.Name == front.Name) {
				return *back.Port
			}
		}
	}
	return front.TargetPort.IntVal
}
