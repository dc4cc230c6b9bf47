package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var dependencyWrongPort = &Cause{
	ID: "dependency-wrong-port",
	Doc: Doc{
		Title: "It dials a port that the Service or its pods do not serve, or localhost",
		Meaning: `The dependency is up, and the connection goes past it: the Service has no such port, its targetPort is
			not the one that its pods listen on, or the client uses its default of localhost, where nothing listens.`,
		Confirm: `The port in the log is compared with the Service's, and the targetPort with the ports that the pods log, are started on or declare.`,
		Fix:     `Correct the client's address, or the Service's targetPort.`,
	},
	On:       crashing | unready,
	Explains: []report.Cause{"dependency-down", "network-policy-blocks"},
	Check: func(p *Pass) {
		clue := p.clue(logread.ConnectFailed)
		if clue == nil {
			return
		}
		d := p.trace(clue)
		if isLoopback(d.host) || isLoopback(d.ip) {
			p.checkLocalhost(d)
			return
		}
		if d.service == nil || d.service.Spec.Type == corev1.ServiceTypeExternalName {
			return
		}
		if d.port == 0 {
			d.port = p.portInSettings(d.service)
		}
		b, name := p.backendOf(d.service), p.qualified(d.service.Namespace, d.service.Name)
		headless := d.service.Spec.ClusterIP == corev1.ClusterIPNone
		front, has := servicePort(d.service, d.port)
		if !has && !headless && d.port != 0 && evidence.ShowsUnset(d.service) {
			ports := make([]int32, len(d.service.Spec.Ports))
			for i, port := range d.service.Spec.Ports {
				ports[i] = port.Port
			}
			f := p.fromClue(fmt.Sprintf("it dials port %d, and Service %s has %s", d.port, name, listPorts(ports)))
			f.prove(seen(b.source(), "%s has port %s only", name, listPorts(ports)))
			if !d.guessed && clue.Port != 0 {
				p.corroborate(&f)
			}
			f.advise(step("Connect to port %s, or add port %d to the Service.", listPorts(ports), d.port))
			p.Report(f)
			return
		}
		if headless {
			front = corev1.ServicePort{Port: d.port, TargetPort: intstr.FromInt32(d.port)}
		}
		if pod, ok := evidence.Find(b.pods, p.serves).Get(); ok && front.Port != 0 && clue.Detail != logread.Timeout {
			p.checkTargetPort(b, front, pod)
		}
	},
}

func (p *Pass) checkTargetPort(b backend, front corev1.ServicePort, pod *corev1.Pod) {
	var (
		target           = front.TargetPort.IntVal
		served, declared []int32
	)
	for _, c := range podstate.RunningContainers(pod) {
		target = cmp.Or(target, resolvePort(front.TargetPort, c.Container))
		served, declared = append(served, configuredPorts(c.Container)...), append(declared, offeredPorts(c.Container)...)
		// A port that passes a probe is certainly served.
		if port := probePort(c.ReadinessProbe, c.Container); port != 0 {
			served = append(served, port)
		}
		for _, port := range logread.Read(textOf(p.Log(pod, c.Name, false))).Listening {
			served = append(served, int32(port))
		}
	}
	if slices.Contains(served, target) || slices.Contains(declared, target) && (len(served) == 0 || len(declared) > len(slices.Compact(served))+1) {
		return
	}
	if len(served) == 0 {
		served = declared
	}
	slices.Sort(served)
	if served = slices.Compact(served); len(served) == 0 {
		return
	}
	name := p.qualified(b.service.Namespace, b.service.Name)
	f := p.fromClue(fmt.Sprintf("Service %s sends it to port %s, and its pods serve %s", name, front.TargetPort.String(), listPorts(served)))
	f.prove(seen(b.source(), "port %d leads to %s; pod %s serves %s", front.Port, front.TargetPort.String(), pod.Name, listPorts(served)))
	if b.service.Spec.ClusterIP == corev1.ClusterIPNone {
		f.Summary = fmt.Sprintf("it dials port %d, and the pods of Service %s serve %s", front.Port, name, listPorts(served))
		f.advise(step("Connect to port %d: a headless Service translates no ports.", served[0]))
	} else {
		f.Culprit = b.ref()
		change := tree{"spec": tree{"ports": []tree{{"port": front.Port, "targetPort": served[0]}}}}
		f.advise(p.patch(fmt.Sprintf("Set its targetPort to %d", served[0]), b.ref(), b.service, change))
	}
	p.Report(f)
}

func (p *Pass) checkLocalhost(d dialled) {
	var others []int32
	for _, c := range podstate.Containers(p.pod) {
		if c.Name == p.container.Name || c.Role == report.InitContainer {
			continue
		}
		ports := offeredPorts(c.Container)
		// A neighbour that is meant to answer, or might be, is a dependency like any other.
		if slices.Contains(ports, d.port) && p.container.Role != report.InitContainer || len(ports) == 0 && c.Looping(p.now) {
			return
		}
		others = append(others, ports...)
	}
	if p.pod.Spec.HostNetwork || slices.Contains(offeredPorts(p.container.Container), d.port) {
		return
	}
	f := p.fromClue(fmt.Sprintf("it dials %s, where nothing in the pod listens", d))
	if len(others) > 0 {
		f.prove(p.here("spec", "the pod's other containers serve %s", listPorts(others)))
	}
	if len(others) == 0 && len(p.pod.Spec.Containers) > 1 || !evidence.ShowsUnset(p.pod) {
		f.Confidence = report.Possible
	}
	for _, s := range evidence.Seen(evidence.Services.All(p.Reader, p.pod.Namespace)) {
		if _, has := servicePort(s, d.port); has && d.port != 0 {
			f.prove(seen("service "+s.Namespace+"/"+s.Name, "%s has port %d", s.Name, d.port))
			f.advise(step("Point it at %s:%d; localhost is the pod itself.", s.Name, d.port))
			break
		}
	}
	if len(f.Fix) == 0 {
		f.advise(step("Set the dependency's address; localhost is the pod itself."))
	}
	p.Report(f)
}

// portInSettings finds the port that the container's settings give beside a Service's name, for a log that gives none.
func (p *Pass) portInSettings(s *corev1.Service) int32 {
	names := regexp.QuoteMeta(s.Name) + `(?:\.[\w.-]+)?|` + strings.ToUpper(variableName.Replace(s.Name)) + `_SERVICE_HOST[})"]*`
	if s.Spec.ClusterIP != "" {
		names += "|" + regexp.QuoteMeta(s.Spec.ClusterIP)
	}
	all := regexp.MustCompile(`(?:^|[^\w.-])(?:`+names+`)[: ](\d{2,5})\b`).FindAllStringSubmatch(p.settings(), -1)
	if len(all) != 1 {
		return 0
	}
	port, _ := strconv.ParseUint(all[0][1], 10, 16)
	return int32(port)
}
