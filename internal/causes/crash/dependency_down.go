package crash

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/blame"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/report"
)

var dependencyDown = &rule.Cause{
	ID: "dependency-down",
	Doc: rule.Doc{
		Title: "It cannot reach a Service that has no ready endpoints",
		Meaning: `The pod is a victim. The Service's pods are broken, scaled to zero, or not matched by its
			selector. When they have a cause of their own, this pod is reported under it.`,
		Confirm:  `The failed connection in the log leads to a Service, by name or cluster IP, and that Service has no ready endpoints.`,
		Fix:      `Repair the backend, or the selector. The client recovers at its next restart.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "Running"},
	},
	On:       rule.Crashing | rule.NotReady,
	Explains: []report.Cause{"dns-failure"},
	Check: func(p *rule.Pass) {
		var d address
		clue := lastrun.ConnectClue(p)
		if clue != nil {
			d = addressOf(p, clue)
		} else if clue = lastrun.Clue(p, logread.NameNotResolved); clue != nil && clue.Detail != logread.NoAnswer {
			// A headless Service has no DNS records while it has no ready pods.
			if d = addressOf(p, clue); d.service != nil && d.service.Spec.ClusterIP != corev1.ClusterIPNone {
				return
			}
		}
		if d.service == nil {
			checkOtherContainer(p, clue, d)
			return
		}
		b := kube.BackendOf(p, d.service)
		if !kube.ServiceDown(p, b) {
			return
		}
		f := lastrun.NewFinding(p, clue, fmt.Sprintf("Service %s has no ready endpoints", kube.QualifiedName(p, d.service.Namespace, d.service.Name)))
		f.Culprit = b.Ref()
		if !d.guessed {
			f.Confidence = report.Likely
		}
		blame.Service(p, &f, b)
		p.Report(f)
	},
}

// checkOtherContainer covers a dependency that is another container of the same pod.
func checkOtherContainer(p *rule.Pass, clue *logread.Clue, d address) {
	if !isLoopback(d.host) && !isLoopback(d.ip) {
		return
	}
	for _, c := range podstate.Containers(p.Pod) {
		ports := spec.OfferedPorts(c.Container)
		if symptom := kube.SymptomOf(p, p.Pod, c); c.Name != p.Container.Name && symptom&(rule.Crashing|rule.CannotStart) != 0 && (len(ports) == 0 || slices.Contains(ports, d.port)) {
			f := lastrun.NewFinding(p, clue, fmt.Sprintf("container %s, which it dials at %s, is down", c.Name, d))
			f.Upstream = []*corev1.Pod{p.Pod}
			f.AddFix(fix.Text("Repair container %s.", c.Name))
			p.Report(f)
			return
		}
	}
}
