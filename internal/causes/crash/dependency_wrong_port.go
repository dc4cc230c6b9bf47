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
		Title: "Connection refused: wrong port, wrong targetPort or localhost",
		Meaning: `The pod shows CrashLoopBackOff or Error, or stays 0/1 Running. The Service does not have the port that the client uses, its targetPort is not
			the port that its pods listen on, or the client connects to localhost (often a default), where nothing listens.`,
		Confirm:  `The port in the log is compared with the Service's ports, and the targetPort with the ports in the log and spec of the Service's pods.`,
		Fix:      `Correct the address in the client's configuration, or the Service's targetPort.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "Running"},
	},
	On:       rule.Crashing | rule.NotReady,
	Explains: []report.Cause{"dependency-down", "network-policy-blocks"},
	Check: lastrun.OnClue(logread.ConnectFailed, func(p *rule.Pass, clue *logread.Clue) {
		addr := addressOf(p, clue)
		if addr.onLoopback() {
			checkLocalhost(p, clue, addr)
			return
		}
		if addr.service == nil || addr.service.Spec.Type == corev1.ServiceTypeExternalName {
			return
		}
		if addr.port == 0 {
			addr.port = portInSettings(p, addr.service)
		}
		backend, name := kube.BackendOf(p, addr.service), kube.QualifiedName(p, addr.service.Namespace, addr.service.Name)
		headless := addr.service.Spec.ClusterIP == corev1.ClusterIPNone
		servicePort, has := kube.ServicePort(addr.service, addr.port)
		if !has && !headless && addr.port != 0 && evidence.ShowsUnset(addr.service) {
			ports := make([]int32, len(addr.service.Spec.Ports))
			for i, port := range addr.service.Spec.Ports {
				ports[i] = port.Port
			}
			f := lastrun.NewFinding(p, clue, fmt.Sprintf("the container connects to port %d, but Service %s has only port %s", addr.port, name, spec.ListPorts(ports)))
			f.AddEvidence(rule.ObjectEvidence(backend.Ref(), "%s has only port %s", name, spec.ListPorts(ports)))
			if !addr.guessed && clue.Port != 0 {
				lastrun.Confirm(p, &f)
			}
			f.AddFix(fix.Text("Connect to port %s, or add port %d to the Service.", spec.ListPorts(ports), addr.port))
			p.Report(f)
			return
		}
		if headless {
			servicePort = corev1.ServicePort{Port: addr.port, TargetPort: intstr.FromInt32(addr.port)}
		}
		if pod, ok := evidence.Find(backend.Pods, rule.With(p, kube.Serves)).Get(); ok && servicePort.Port != 0 && clue.Detail != logread.Timeout {
			checkTargetPort(p, clue, backend, servicePort, pod)
		}
	}),
}

func checkTargetPort(p *rule.Pass, clue *logread.Clue, backend kube.Backend, servicePort corev1.ServicePort, pod *corev1.Pod) {
	var (
		target           = servicePort.TargetPort.IntVal
		served, declared []int32
	)
	for _, c := range podstate.RunningContainers(pod) {
		target = cmp.Or(target, spec.ResolvePort(servicePort.TargetPort, c.Container))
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
	name := kube.QualifiedName(p, backend.Service.Namespace, backend.Service.Name)
	f := lastrun.NewFinding(p, clue, fmt.Sprintf("Service %s has targetPort %s, but its pods listen on %s", name, servicePort.TargetPort.String(), spec.ListPorts(served)))
	f.AddEvidence(rule.ObjectEvidence(backend.Ref(), "port %d has targetPort %s; pod %s listens on %s", servicePort.Port, servicePort.TargetPort.String(), pod.Name, spec.ListPorts(served)))
	if backend.Service.Spec.ClusterIP == corev1.ClusterIPNone {
		f.Summary = fmt.Sprintf("the container connects to port %d, but the pods of Service %s listen on %s", servicePort.Port, name, spec.ListPorts(served))
		f.AddFix(fix.Text("Connect to port %d. A headless Service does not map one port to another.", served[0]))
	} else {
		f.Culprit = backend.Ref()
		change := fix.Fields{"spec": fix.Fields{"ports": []fix.Fields{{"port": servicePort.Port, "targetPort": served[0]}}}}
		f.AddFix(fix.Patch(p, fmt.Sprintf("Set the Service's targetPort to %d", served[0]), backend.Ref(), backend.Service, change))
	}
	p.Report(f)
}

func checkLocalhost(p *rule.Pass, clue *logread.Clue, addr address) {
	var others []int32
	for _, c := range podstate.Containers(p.Pod) {
		if c.Name == p.Container.Name || c.Role == report.InitContainer {
			continue
		}
		ports := spec.OfferedPorts(c.Container)
		// If another container of the pod should or might listen there, this is dependency-down.
		if slices.Contains(ports, addr.port) && p.Container.Role != report.InitContainer || len(ports) == 0 && c.Looping(p.Now) {
			return
		}
		others = append(others, ports...)
	}
	if p.Pod.Spec.HostNetwork || slices.Contains(spec.OfferedPorts(p.Container.Container), addr.port) {
		return
	}
	f := lastrun.NewFinding(p, clue, fmt.Sprintf("the container connects to %s, but nothing in the pod listens there", addr))
	if len(others) > 0 {
		f.AddEvidence(p.Evidencef("spec", "the pod's other containers listen on %s", spec.ListPorts(others)))
	}
	if len(others) == 0 && len(p.Pod.Spec.Containers) > 1 || !evidence.ShowsUnset(p.Pod) {
		f.Confidence = report.Possible
	}
	for _, s := range evidence.Seen(evidence.Services.All(p.Reader, p.Pod.Namespace)) {
		if _, has := kube.ServicePort(s, addr.port); has && addr.port != 0 {
			f.AddEvidence(rule.ObjectEvidence(evidence.Services.Ref(s.Namespace, s.Name), "%s has port %d", s.Name, addr.port))
			f.AddFix(fix.Text("Configure the program to connect to %s:%d. In a pod, localhost is the pod itself.", s.Name, addr.port))
			break
		}
	}
	if len(f.Fix) == 0 {
		f.AddFix(fix.Text("Configure the program with the dependency's address. In a pod, localhost is the pod itself."))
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
