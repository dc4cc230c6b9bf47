package spec

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/phrase"
)

var (
	portArgument = regexp.MustCompile(`(?i)(?:^|\s)(?:-p|-l ?p|--?(?:(?:https?|server|web|grpc|health|probe|metrics|secure|listen|bind)[._-])*(?:port|listen|bind|addr|address)|http\.server)[= ]+(?:\S*:)?(\d{2,5})\b`)
	portVariable = regexp.MustCompile(`^(?:(?:HTTP|HTTPS|SERVER|APP|WEB|GRPC|LISTEN)_)?PORT$`)
)

// ConfiguredPorts lists the ports that a container's command line or environment tells it to serve.
func ConfiguredPorts(c *corev1.Container) []int32 {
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

// OfferedPorts adds to ConfiguredPorts those that the container declares.
func OfferedPorts(c *corev1.Container) []int32 {
	ports := ConfiguredPorts(c)
	for _, declared := range c.Ports {
		if !slices.Contains(ports, declared.ContainerPort) {
			ports = append(ports, declared.ContainerPort)
		}
	}
	return ports
}

// ListPorts writes ports as a list.
func ListPorts[N int | int32](ports []N) string {
	texts := make([]string, len(ports))
	for i, port := range ports {
		texts[i] = strconv.Itoa(int(port))
	}
	return phrase.List(texts)
}
