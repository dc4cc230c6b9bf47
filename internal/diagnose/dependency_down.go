package diagnose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var dependencyDown = &Cause{
	ID: "dependency-down",
	Doc: Doc{
		Title: "It cannot reach a Service that has no ready endpoints",
		Meaning: `The pod is a victim. The Service's pods are broken, scaled to zero, or not matched by its
			selector. When they have a cause of their own, this pod is reported under it.`,
		Confirm: `The failed connection in the log leads to a Service, by name or cluster IP, and that Service has no ready endpoints.`,
		Fix:     `Repair the backend, or the selector. The client recovers at its next restart.`,
	},
	On:       crashing | unready,
	Explains: []report.Cause{"dns-failure"},
	Check: func(p *Pass) {
		var d dialled
		if clue := p.connectClue(); clue != nil {
			d = p.trace(clue)
		} else if clue := p.clue(logread.NameNotResolved); clue != nil && clue.Detail != logread.NoAnswer {
			// A headless Service has no DNS records while it has no ready pods.
			if d = p.trace(clue); d.service != nil && d.service.Spec.ClusterIP != corev1.ClusterIPNone {
				return
			}
		}
		if d.service == nil {
			p.checkNeighbour(d)
			return
		}
		b := p.backendOf(d.service)
		if !p.down(b) {
			return
		}
		f := p.fromClue(fmt.Sprintf("Service %s has no ready endpoints", p.qualified(d.service.Namespace, d.service.Name)))
		f.Culprit = b.ref()
		if !d.guessed {
			f.Confidence = report.Likely
		}
		p.explainOutage(&f, b)
		p.Report(f)
	},
}

// checkNeighbour covers a dependency that is another container of the same pod.
func (p *Pass) checkNeighbour(d dialled) {
	if !isLoopback(d.host) && !isLoopback(d.ip) {
		return
	}
	for _, c := range podstate.Containers(p.pod) {
		ports := offeredPorts(c.Container)
		if symptom := p.symptomOf(p.pod, c); c.Name != p.container.Name && symptom&(crashing|unstartable) != 0 && (len(ports) == 0 || slices.Contains(ports, d.port)) {
			f := p.fromClue(fmt.Sprintf("container %s, which it dials at %s, is down", c.Name, d))
			f.Upstream = []*corev1.Pod{p.pod}
			f.advise(step("Repair container %s.", c.Name))
			p.Report(f)
			return
		}
	}
}
