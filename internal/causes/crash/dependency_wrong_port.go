package crash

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
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/report"
)

var dependencyWrongPort = &rule.Cause{
	ID: "dependency-wrong-port",
	Doc: rule.Doc{
		Title: "It dials a port that the Service or its pods do not serve, or localhost",
		Meaning: `The dependency is up, and the connection goes past it: the Service has no such port, its targetPort is
			not the one that its pods listen on, or the client uses its default of localhost, where nothing listens.`,
		Confirm:  `The port in the log is compared with the Service's, and the targetPort with the ports that the pods log, are started on or declare.`,
		Fix:      `Correct the client's address, or the Service's targetPort.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "Running"},
	},
	On:       rule.Crashing | rule.NotReady,
	Explains: []report.Cause{"dependency-down", "network-policy-blocks"},
	Check: lastrun.OnClue(logread.ConnectFailed, func(p *rule.Pass, clue *logread.Clue) {
		d := addressOf(p, clue)
		if isLoopback(d.host) || isLoopback(d.ip) {
			checkLocalhost(p, clue, d)
			return
		}
		if d.service == nil || d.service.Spec.Type == corev1.ServiceTypeExternalName {
			return
		}
		if d.port == 0 {
			d.port = portInSettings(p, d.service)
		}
		b, name := kube.BackendOf(p, d.service), kube.QualifiedName(p, d.service.Namespace, d.service.Name)
		headless := d.service.Spec.ClusterIP == corev1.ClusterIPNone
		front, has := kube.ServicePort(d.service, d.port)
		if !has && !headless && d.port != 0 && evidence.ShowsUnset(d.service) {
			ports := make([]int32, len(d.service.Spec.Ports))
			for i, port := range d.service.Spec.Ports {
				ports[i] = port.Port
			}
			f := lastrun.NewFinding(p, clue, fmt.Sprintf("it dials port %d, and Service %s has %s", d.port, name, spec.ListPorts(ports)))
			f.AddEvidence(rule.ObjectEvidence(b.Ref(), "%s has port %s only", name, spec.ListPorts(ports)))
			if !d.guessed && clue.Port != 0 {
				lastrun.Confirm(p, &f)
			}
			f.AddFix(fix.Text("Connect to port %s, or add port %d to the Service.", spec.ListPorts(ports), d.port))
			p.Report(f)
			return
		}
		if headless {
			front = corev1.ServicePort{Port: d.port, TargetPort: intstr.FromInt32(d.port)}
		}
		if pod, ok := evidence.Find(b.Pods, rule.With(p, kube.Serves)).Get(); ok && front.Port != 0 && clue.Detail != logread.Timeout {
			checkTargetPort(p, clue, b, front, pod)
		}
	}),
}

func checkTargetPort(p *rule.Pass, clue *logread.Clue, b kube.Backend, front corev1.ServicePort, pod *corev1.Pod) {
	var (
		target           = front.TargetPort.IntVal
		served, declared []int32
	)
	for _, c := range podstate.RunningContainers(pod) {
		target = cmp.Or(target, spec.ResolvePort(front.TargetPort, c.Container))
		served, declared = append(served, spec.ConfiguredPorts(c.Container)...), append(declared, spec.OfferedPorts(c.Container)...)
		// A port that passes a probe is certainly served.
		if port := spec.ProbePort(c.ReadinessProbe, c.Container); port != 0 {
			served = append(served, port)
		}
		for _, port := range logread.Read(kube.LogText(p.Log(pod, c.Name, false))).Listening {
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
	name := kube.QualifiedName(p, b.Service.Namespace, b.Service.Name)
	f := lastrun.NewFinding(p, clue, fmt.Sprintf("Service %s sends it to port %s, and its pods serve %s", name, front.TargetPort.String(), spec.ListPorts(served)))
	f.AddEvidence(rule.ObjectEvidence(b.Ref(), "port %d leads to %s; pod %s serves %s", front.Port, front.TargetPort.String(), pod.Name, spec.ListPorts(served)))
	if b.Service.Spec.ClusterIP == corev1.ClusterIPNone {
		f.Summary = fmt.Sprintf("it dials port %d, and the pods of Service %s serve %s", front.Port, name, spec.ListPorts(served))
		f.AddFix(fix.Text("Connect to port %d: a headless Service translates no ports.", served[0]))
	} else {
		f.Culprit = b.Ref()
		change := fix.Fields{"spec": fix.Fields{"ports": []fix.Fields{{"port": front.Port, "targetPort": served[0]}}}}
		f.AddFix(fix.Patch(p, fmt.Sprintf("Set its targetPort to %d", served[0]), b.Ref(), b.Service, change))
	}
	p.Report(f)
}

func checkLocalhost(p *rule.Pass, clue *logread.Clue, d address) {
	var others []int32
	for _, c := range podstate.Containers(p.Pod) {
		if c.Name == p.Container.Name || c.Role == report.InitContainer {
			continue
		}
		ports := spec.OfferedPorts(c.Container)
		// A neighbour that is meant to answer, or might be, is a dependency like any other.
		if slices.Contains(ports, d.port) && p.Container.Role != report.InitContainer || len(ports) == 0 && c.Looping(p.Now) {
			return
		}
		others = append(others, ports...)
	}
	if p.Pod.Spec.HostNetwork || slices.Contains(spec.OfferedPorts(p.Container.Container), d.port) {
		return
	}
	f := lastrun.NewFinding(p, clue, fmt.Sprintf("it dials %s, where nothing in the pod listens", d))
	if len(others) > 0 {
		f.AddEvidence(p.Evidencef("spec", "the pod's other containers serve %s", spec.ListPorts(others)))
	}
	if len(others) == 0 && len(p.Pod.Spec.Containers) > 1 || !evidence.ShowsUnset(p.Pod) {
		f.Confidence = report.Possible
	}
	for _, s := range evidence.Seen(evidence.Services.All(p.Reader, p.Pod.Namespace)) {
		if _, has := kube.ServicePort(s, d.port); has && d.port != 0 {
			f.AddEvidence(rule.NewEvidence("service", s.Namespace+"/"+s.Name, "%s has port %d", s.Name, d.port))
			f.AddFix(fix.Text("Point it at %s:%d; localhost is the pod itself.", s.Name, d.port))
			break
		}
	}
	if len(f.Fix) == 0 {
		f.AddFix(fix.Text("Set the dependency's address; localhost is the pod itself."))
	}
	p.Report(f)
}

// portInSettings finds the port that the container's settings give beside a Service's name, for a log that gives none.
func portInSettings(p *rule.Pass, s *corev1.Service) int32 {
	names := regexp.QuoteMeta(s.Name) + `(?:\.[\w.-]+)?|` + strings.ToUpper(spec.EnvVarName.Replace(s.Name)) + `_SERVICE_HOST[})"]*`
	if s.Spec.ClusterIP != "" {
		names += "|" + regexp.QuoteMeta(s.Spec.ClusterIP)
	}
	all := regexp.MustCompile(`(?:^|[^\w.-])(?:`+names+`)[: ](\d{2,5})\b`).FindAllStringSubmatch(spec.CommandAndEnv(p), -1)
	if len(all) != 1 {
		return 0
	}
	port, _ := strconv.ParseUint(all[0][1], 10, 16)
	return int32(port)
}
