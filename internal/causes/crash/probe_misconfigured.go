package crash

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

// probeMistakes are the answers of a server that is up and was asked the wrong thing.
var probeMistakes = []struct {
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

var probeMisconfigured = &rule.Cause{
	ID: "probe-misconfigured",
	Doc: rule.Doc{
		Title: "A liveness or startup probe asks the wrong port, path, scheme or command",
		Meaning: `The application is fine, and the kubelet kills it because the probe can never pass. A longer
			delay does not help. The exit code is whatever the application makes of SIGTERM: 0, 143, or 137,
			which is not an OOM kill.`,
		Confirm: `The probe ended the run, and the answer shows a live server (404, a TLS mismatch, no such
			command), or the probe's port is none of those that the application logs, is given or declares.`,
		Fix:      `Make the probe ask what the application offers.`,
		Statuses: []string{"CrashLoopBackOff", "Running"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Probes,
	Explains:   []report.Cause{"probe-too-early", "probe-failing"},
	Check: func(p *rule.Pass) {
		k := lastrun.ProbeKillOf(p)
		if k == nil {
			return
		}
		// A probe that has passed in this very run asks the right thing.
		_, most := spec.ProbeKillWindow(k.Probe)
		if k.After > most+kube.SettleTime && p.Container.StartupProbe == nil {
			return
		}
		if f, ok := findProbeMistake(p, k.Kind, k.Probe, k.FailureMessage()); ok {
			found := k.NewFinding(p, f.Confidence, f.Summary)
			found.Evidence, found.Fix = append(f.Evidence, found.Evidence...), f.Fix
			k.AddKillEvidence(p, &found)
			p.Report(found)
		}
	},
}

// findProbeMistake finds what a probe asks wrongly, given the answer that it gets.
func findProbeMistake(p *rule.Pass, kind string, probe *corev1.Probe, answer string) (rule.Finding, bool) {
	c := p.Container.Container
	f := rule.Finding{Confidence: report.Likely}
	for _, q := range probeMistakes {
		if q.pattern.MatchString(answer) {
			f.Summary = fmt.Sprintf("its %s probe asks %s", kind, q.wrong)
			text := fmt.Sprintf("the %s probe asks %s", kind, spec.DescribeProbe(probe, c))
			if other := c.ReadinessProbe; other != nil && spec.DescribeProbe(other, c) != spec.DescribeProbe(probe, c) {
				text += "; readiness asks " + spec.DescribeProbe(other, c)
			}
			f.AddEvidence(p.Evidencef("spec", "%s", text))
			f.AddFix(correctProbe(p, kind, probe, q.fix, answer))
			return f, true
		}
	}
	asked := spec.ProbePort(probe, c)
	if asked == 0 || slices.Contains(meshAgentPorts, asked) || answer != "" && !strings.Contains(answer, "refused") && !strings.Contains(answer, "failed to connect") {
		return f, false
	}
	if line, ok := boundToLoopback(p, asked); ok {
		f.Summary = fmt.Sprintf("its %s probe cannot reach port %d, bound to loopback", kind, asked)
		f.AddEvidence(line)
		f.AddFix(fix.Text("Make the app listen on 0.0.0.0: the kubelet dials the pod's address."))
		return f, true
	}
	served, proof := servedInstead(p, asked)
	if len(served) == 0 {
		return f, false
	}
	f.Summary = fmt.Sprintf("its %s probe asks port %d, and the app serves %s", kind, asked, spec.ListPorts(served))
	f.AddEvidence(proof)
	f.AddFix(changeProbes(p, fmt.Sprintf("Point the %s probe at port %d", kind, served[0]), "port", served[0], func(other *corev1.Probe) bool { return spec.ProbePort(other, c) == asked }))
	return f, true
}

// correctProbe gives the command for a wrong scheme, and for a wrong path where the readiness probe shows the right one.
func correctProbe(p *rule.Pass, kind string, probe *corev1.Probe, advice, answer string) report.Step {
	get, ready := probe.HTTPGet, p.Container.ReadinessProbe
	alike := func(other *corev1.Probe) bool {
		return other.HTTPGet != nil && other.HTTPGet.Port == get.Port && other.HTTPGet.Scheme == get.Scheme
	}
	switch {
	case get == nil:
	case get.Scheme == corev1.URISchemeHTTPS && !strings.Contains(answer, "statuscode"):
		return changeProbes(p, "Set the probe's scheme to HTTP", "scheme", corev1.URISchemeHTTP, alike)
	case strings.Contains(answer, "statuscode: 404") && ready != nil && alike(ready) && ready.HTTPGet.Path != get.Path:
		samePath := func(other *corev1.Probe) bool { return alike(other) && other.HTTPGet.Path == get.Path }
		return changeProbes(p, fmt.Sprintf("Point the %s probe at %s, as readiness is", kind, ready.HTTPGet.Path), "path", ready.HTTPGet.Path, samePath)
	}
	return fix.Text("%s", advice)
}

// changeProbes sets one field in each of the container's probes that has the mistake.
func changeProbes(p *rule.Pass, text, field string, value any, mistaken func(*corev1.Probe) bool) report.Step {
	change := fix.Fields{}
	c := p.Container
	for name, probe := range map[string]*corev1.Probe{"livenessProbe": c.LivenessProbe, "readinessProbe": c.ReadinessProbe, "startupProbe": c.StartupProbe} {
		switch {
		case probe == nil || !mistaken(probe):
		case probe.HTTPGet != nil:
			change[name] = fix.Fields{"httpGet": fix.Fields{field: value}}
		case probe.TCPSocket != nil:
			change[name] = fix.Fields{"tcpSocket": fix.Fields{field: value}}
		case probe.GRPC != nil:
			change[name] = fix.Fields{"grpc": fix.Fields{field: value}}
		}
	}
	return fix.PatchContainer(p, text, change)
}

// servedInstead returns the ports that the container serves, when the given one is not among them.
func servedInstead(p *rule.Pass, port int32) ([]int32, report.Evidence) {
	c := p.Container.Container
	var logged []int32
	for _, n := range lastrun.OutputOf(p).Listening {
		logged = append(logged, int32(n))
	}
	configured, offered := spec.ConfiguredPorts(c), spec.OfferedPorts(c)
	inNeighbour := slices.ContainsFunc(podstate.Containers(p.Pod), func(other podstate.Container) bool {
		return other.Name != c.Name && slices.Contains(spec.OfferedPorts(other.Container), port)
	})
	declared := slices.Contains(offered, port)
	switch {
	case inNeighbour || slices.Contains(logged, port) || slices.Contains(configured, port):
	// A declared port may be a second one, which the app opens last.
	case len(logged) > 0 && (!declared || len(c.Ports) == 1):
		return logged, p.Evidencef("log", "the app says that it listens on %s", spec.ListPorts(logged))
	case len(configured) > 0 && (!declared || len(c.Ports) == 1):
		return configured, p.Evidencef("spec", "the app is started on port %s; the probe asks %d", spec.ListPorts(configured), port)
	case !declared:
		return offered, p.Evidencef("spec", "the container declares port %s; the probe asks %d", spec.ListPorts(offered), port)
	}
	return nil, report.Evidence{}
}

// boundToLoopback finds a sign that the container serves a port to itself alone.
func boundToLoopback(p *rule.Pass, port int32) (report.Evidence, bool) {
	local := regexp.MustCompile(fmt.Sprintf(`127\.0\.0\.1:%d\b`, port))
	everywhere := regexp.MustCompile(fmt.Sprintf(`(0\.0\.0\.0|\[::\]|\*):%d\b|all addresses`, port))
	command := strings.Join(slices.Concat(p.Container.Command, p.Container.Args), " ")
	if local.MatchString(command) && slices.Contains(spec.ConfiguredPorts(p.Container.Container), port) {
		return p.Evidencef("spec", "the app is told to listen on %s", local.FindString(command)), true
	}
	o := lastrun.OutputOf(p)
	if i := slices.IndexFunc(o.Lines, local.MatchString); i >= 0 && slices.Contains(o.Listening, int(port)) && !slices.ContainsFunc(o.Lines, everywhere.MatchString) {
		return p.Evidencef("log", "%s", o.Lines[i]), true
	}
	return report.Evidence{}, false
}
