package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// wrongQuestions are the answers of a server that is up and was asked the wrong thing.
var wrongQuestions = []struct {
	pattern    *regexp.Regexp
	wrong, fix string
}{
	{regexp.MustCompile(`statuscode: (404|405)`), "a path that the app does not serve", "Point the probe at a path that the app serves."},
	{regexp.MustCompile(`statuscode: (401|403)`), "a path that needs a login", "Point the probe at a path that needs no credentials."},
	{regexp.MustCompile(`server gave HTTP response to HTTPS|first record does not look like a TLS`), "for HTTPS, and the app speaks HTTP", "Set the probe's scheme to HTTP."},
	{regexp.MustCompile(`statuscode: 400|malformed HTTP`), "in a way that the app rejects", "Check the probe's scheme and Host header against the app."},
	{regexp.MustCompile(`does not implement the grpc health|unknown service`), "a gRPC health service that the app lacks", "Serve grpc.health.v1, or probe another way."},
	{regexp.MustCompile(`executable file not found|OCI runtime exec failed.*(no such file|permission denied)|command not found|sh: (\S+: |line \d+: )?\S+: not found`), "a command that is not in the image", "Use a command that the image has, or an HTTP probe."},
}

// meshAgentPorts are where Istio sends the probes that it rewrites.
var meshAgentPorts = []int32{15020, 15021}

var probeMisconfigured = &Cause{
	ID: "probe-misconfigured",
	Doc: Doc{
		Title: "A liveness or startup probe asks the wrong port, path, scheme or command",
		Meaning: `The application is fine, and the kubelet kills it because the probe can never pass. A longer
			delay does not help. The exit code is whatever the application makes of SIGTERM: 0, 143, or 137,
			which is not an OOM kill.`,
		Confirm: `The probe ended the run, and the answer shows a live server (404, a TLS mismatch, no such
			command), or the probe's port is none of those that the application logs, is given or declares.`,
		Fix: `Make the probe ask what the application offers.`,
	},
	On:       crashing,
	Explains: []report.Cause{"probe-too-early", "probe-failing"},
	Check: func(p *Pass) {
		k := p.probeKill()
		if k == nil {
			return
		}
		// A probe that has passed in this very run asks the right thing.
		_, most := probeBudget(k.Probe)
		if k.after > most+settleTime && p.container.StartupProbe == nil {
			return
		}
		if f, ok := p.misconfigured(k.kind, k.Probe, k.said()); ok {
			found := k.finding(p, f.Confidence, f.Summary)
			found.Evidence, found.Fix = append(f.Evidence, found.Evidence...), f.Fix
			k.proveKill(p, &found)
			p.Report(found)
		}
	},
}

// misconfigured finds what a probe asks wrongly, given the answer that it gets.
func (p *Pass) misconfigured(kind string, probe *corev1.Probe, answer string) (Finding, bool) {
	c := p.container.Container
	f := Finding{Confidence: report.Likely}
	for _, q := range wrongQuestions {
		if q.pattern.MatchString(answer) {
			f.Summary = fmt.Sprintf("its %s probe asks %s", kind, q.wrong)
			text := fmt.Sprintf("the %s probe asks %s", kind, describeProbe(probe, c))
			if other := c.ReadinessProbe; other != nil && describeProbe(other, c) != describeProbe(probe, c) {
				text += "; readiness asks " + describeProbe(other, c)
			}
			f.prove(p.here("spec", "%s", text))
			f.advise(p.correctProbe(kind, probe, q.fix, answer))
			return f, true
		}
	}
	asked := probePort(probe, c)
	if asked == 0 || slices.Contains(meshAgentPorts, asked) || answer != "" && !strings.Contains(answer, "refused") && !strings.Contains(answer, "failed to connect") {
		return f, false
	}
	if line, ok := p.boundToLoopback(asked); ok {
		f.Summary = fmt.Sprintf("its %s probe cannot reach port %d, bound to loopback", kind, asked)
		f.prove(line)
		f.advise(step("Make the app listen on 0.0.0.0: the kubelet dials the pod's address."))
		return f, true
	}
	served, proof := p.servedInstead(asked)
	if len(served) == 0 {
		return f, false
	}
	f.Summary = fmt.Sprintf("its %s probe asks port %d, and the app serves %s", kind, asked, listPorts(served))
	f.prove(proof)
	f.advise(p.changeProbes(fmt.Sprintf("Point the %s probe at port %d", kind, served[0]), "port", served[0], func(other *corev1.Probe) bool { return probePort(other, c) == asked }))
	return f, true
}

// correctProbe gives the command for a wrong scheme, and for a wrong path where the readiness probe shows the right one.
func (p *Pass) correctProbe(kind string, probe *corev1.Probe, advice, answer string) report.Step {
	get, ready := probe.HTTPGet, p.container.ReadinessProbe
	alike := func(other *corev1.Probe) bool {
		return other.HTTPGet != nil && other.HTTPGet.Port == get.Port && other.HTTPGet.Scheme == get.Scheme
	}
	switch {
	case get == nil:
	case get.Scheme == corev1.URISchemeHTTPS && !strings.Contains(answer, "statuscode"):
		return p.changeProbes("Set the probe's scheme to HTTP", "scheme", corev1.URISchemeHTTP, alike)
	case strings.Contains(answer, "statuscode: 404") && ready != nil && alike(ready) && ready.HTTPGet.Path != get.Path:
		samePath := func(other *corev1.Probe) bool { return alike(other) && other.HTTPGet.Path == get.Path }
		return p.changeProbes(fmt.Sprintf("Point the %s probe at %s, as readiness is", kind, ready.HTTPGet.Path), "path", ready.HTTPGet.Path, samePath)
	}
	return step("%s", advice)
}

// changeProbes sets one field in each of the container's probes that has the mistake.
func (p *Pass) changeProbes(text, field string, value any, mistaken func(*corev1.Probe) bool) report.Step {
	change := tree{}
	c := p.container
	for name, probe := range map[string]*corev1.Probe{"livenessProbe": c.LivenessProbe, "readinessProbe": c.ReadinessProbe, "startupProbe": c.StartupProbe} {
		switch {
		case probe == nil || !mistaken(probe):
		case probe.HTTPGet != nil:
			change[name] = tree{"httpGet": tree{field: value}}
		case probe.TCPSocket != nil:
			change[name] = tree{"tcpSocket": tree{field: value}}
		case probe.GRPC != nil:
			change[name] = tree{"grpc": tree{field: value}}
		}
	}
	return p.patchContainer(text, change)
}

// servedInstead returns the ports that the container serves, when the given one is not among them.
func (p *Pass) servedInstead(port int32) ([]int32, report.Evidence) {
	c := p.container.Container
	var logged []int32
	for _, n := range p.read().Listening {
		logged = append(logged, int32(n))
	}
	configured, offered := configuredPorts(c), offeredPorts(c)
	inNeighbour := slices.ContainsFunc(podstate.Containers(p.pod), func(other podstate.Container) bool {
		return other.Name != c.Name && slices.Contains(offeredPorts(other.Container), port)
	})
	declared := slices.Contains(offered, port)
	switch {
	case inNeighbour || slices.Contains(logged, port) || slices.Contains(configured, port):
	// A declared port may be a second one, which the app opens last.
	case len(logged) > 0 && (!declared || len(c.Ports) == 1):
		return logged, p.here("log", "the app says that it listens on %s", listPorts(logged))
	case len(configured) > 0 && (!declared || len(c.Ports) == 1):
		return configured, p.here("spec", "the app is started on port %s; the probe asks %d", listPorts(configured), port)
	case !declared:
		return offered, p.here("spec", "the container declares port %s; the probe asks %d", listPorts(offered), port)
	}
	return nil, report.Evidence{}
}

// boundToLoopback finds a sign that the container serves a port to itself alone.
func (p *Pass) boundToLoopback(port int32) (report.Evidence, bool) {
	local := regexp.MustCompile(fmt.Sprintf(`127\.0\.0\.1:%d\b`, port))
	everywhere := regexp.MustCompile(fmt.Sprintf(`(0\.0\.0\.0|\[::\]|\*):%d\b|all addresses`, port))
	command := strings.Join(slices.Concat(p.container.Command, p.container.Args), " ")
	if local.MatchString(command) && slices.Contains(configuredPorts(p.container.Container), port) {
		return p.here("spec", "the app is told to listen on %s", local.FindString(command)), true
	}
	o := p.read()
	if i := slices.IndexFunc(o.lines, local.MatchString); i >= 0 && slices.Contains(o.Listening, int(port)) && !slices.ContainsFunc(o.lines, everywhere.MatchString) {
		return p.here("log", "%s", o.lines[i]), true
	}
	return report.Evidence{}, false
}
