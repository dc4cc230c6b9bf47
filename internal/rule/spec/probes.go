package spec

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podcause/podcause/internal/rule/kube"
)

// ProbeKillWindow is the least and the most time in which a probe kills a container that never passes it.
func ProbeKillWindow(p *corev1.Probe) (least, most time.Duration) {
	period, timeout, failures := kube.Seconds(cmp.Or(p.PeriodSeconds, 10)), kube.Seconds(cmp.Or(p.TimeoutSeconds, 1)), time.Duration(cmp.Or(p.FailureThreshold, 3))
	delay := kube.Seconds(p.InitialDelaySeconds)
	return delay + (failures-1)*period, delay + failures*max(period, timeout) + timeout
}

// ProbePort is the port that a probe connects to, or zero.
func ProbePort(probe *corev1.Probe, c *corev1.Container) int32 {
	switch {
	case probe == nil:
	case probe.HTTPGet != nil:
		return ResolvePort(probe.HTTPGet.Port, c)
	case probe.TCPSocket != nil:
		return ResolvePort(probe.TCPSocket.Port, c)
	case probe.GRPC != nil:
		return probe.GRPC.Port
	}
	return 0
}

// ResolvePort turns a port's name or number into its number, or zero.
func ResolvePort(port intstr.IntOrString, c *corev1.Container) int32 {
	for _, declared := range c.Ports {
		if port.Type == intstr.String && declared.Name == port.StrVal {
			return declared.ContainerPort
		}
	}
	return int32(port.IntValue())
}

// DescribeProbe writes what a probe checks.
func DescribeProbe(probe *corev1.Probe, c *corev1.Container) string {
	switch {
	case probe.HTTPGet != nil:
		return fmt.Sprintf("%s :%d%s", cmp.Or(probe.HTTPGet.Scheme, corev1.URISchemeHTTP), ProbePort(probe, c), probe.HTTPGet.Path)
	case probe.Exec != nil:
		return CommandText(probe.Exec.Command)
	}
	return fmt.Sprintf("port %d", ProbePort(probe, c))
}
