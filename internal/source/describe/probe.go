package describe

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

var (
	probeText = regexp.MustCompile(`(?s)^(\S+)\s+(.*?)\s*delay=(\d+)s\s+timeout=(\d+)s\s+period=(\d+)s\s+(?:#success|successThreshold)=(\d+)\s+(?:#failure|failureThreshold)=(\d+)`)
	// A named port is not a URL's port, so net/url refuses these.
	probeURL  = regexp.MustCompile(`^(https?)://(\[[^\]]*\]|[^:/]*):([\w-]+)(.*)$`)
	probePort = regexp.MustCompile(`^(\S*):([\w-]+)\s*(\S*)$`)
	shellLine = regexp.MustCompile(`(?s)^(\S*sh) (-[a-z]*c[a-z]*) (.*)$`)
	// pathEscapes undoes what kubectl does to a query, which it prints as part of a path.
	pathEscapes = strings.NewReplacer("%3F", "?", "%25", "%")
)

func readProbe(text string) *corev1.Probe {
	m := probeText.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	return &corev1.Probe{
		ProbeHandler:        readHandler(m[1], m[2]),
		InitialDelaySeconds: Int32(m[3]), TimeoutSeconds: Int32(m[4]), PeriodSeconds: Int32(m[5]),
		SuccessThreshold: Int32(m[6]), FailureThreshold: Int32(m[7]),
	}
}

func readHandler(kind, target string) (h corev1.ProbeHandler) {
	switch kind {
	case "exec":
		// Describe joins the words with spaces, so only a shell's script can be told from them.
		command := strings.TrimSuffix(strings.TrimPrefix(target, "["), "]")
		h.Exec = &corev1.ExecAction{Command: strings.Fields(command)}
		if m := shellLine.FindStringSubmatch(command); m != nil {
			h.Exec.Command = m[1:]
		}
	case "http-get":
		if m := probeURL.FindStringSubmatch(target); m != nil {
			h.HTTPGet = &corev1.HTTPGetAction{
				Scheme: corev1.URIScheme(strings.ToUpper(m[1])), Host: strings.Trim(m[2], "[]"),
				Port: intstr.Parse(m[3]), Path: pathEscapes.Replace(m[4]),
			}
		}
	case "tcp-socket":
		if m := probePort.FindStringSubmatch(target); m != nil {
			h.TCPSocket = &corev1.TCPSocketAction{Host: m[1], Port: intstr.Parse(m[2])}
		}
	case "grpc":
		if m := probePort.FindStringSubmatch(target); m != nil {
			h.GRPC = &corev1.GRPCAction{Port: Int32(m[2]), Service: &m[3]}
		}
	}
	return h
}
