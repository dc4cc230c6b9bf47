package diagnose

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/report"
)

var (
	networkTeardown = regexp.MustCompile(`(?s)(?:failed to (?:destroy network|remove network namespace) for (?:pod )?sandbox|failed to teardown pod) \S+(?: network)?:? ?(.*)`)
	cniPlugin       = regexp.MustCompile(`plugin type="([^"]+)"|failed to get network "([^"]+)"`)
)

var networkTeardownFailing = &Cause{
	ID: "network-teardown-failing",
	Doc: Doc{
		Title: "The network plugin cannot remove the sandbox",
		Meaning: `The containers have stopped, and the CNI plugin fails when the runtime asks it to release the
			pod's network. Usually the plugin's agent is down, its credentials have expired, or its
			configuration has outlived it. It is a fault of the node, and holds every pod deleted there.`,
		Confirm: `A FailedKillPod Event carries the plugin's error. Without one, stopped containers in a pod
			whose phase is not yet terminal point to this stage.`,
		Fix: `Repair the plugin on that node; the kubelet retries by itself. After a force delete, a late
			clean-up can remove the network of the pod's replacement.`,
	},
	On:       deleting,
	Explains: []report.Cause{"within-grace", "kill-failing"},
	Check: func(p *Pass) {
		if p.reached(report.Volumes) || p.stage == report.Grace && len(p.stillRunning()) > 0 {
			return
		}
		node := p.nodeOf(p.pod)
		if node.lost() {
			return
		}
		f := Finding{Confidence: report.Confirmed, Culprit: node.ref()}
		failure := p.lastEvent(p.pod, func(e *corev1.Event) bool { return e.Reason == "FailedKillPod" })
		var detail []string
		if failure != nil && !strings.Contains(failure.Message, "KillContainerError") {
			detail = networkTeardown.FindStringSubmatch(phrase.Unescape(failure.Message))
		}
		source := p.here("event", "").Source
		if failure == nil {
			detail, source = p.kubeletSaid(networkTeardown), p.quoteKubelet("").Source
		}
		switch {
		case detail != nil:
			plugin := "the network plugin"
			if m := cniPlugin.FindStringSubmatch(detail[1]); m != nil && m[1] != "" {
				plugin = "CNI plugin " + m[1]
			} else if m != nil {
				plugin = "the CNI of network " + m[2]
			}
			f.Summary = fmt.Sprintf("%s on %s cannot remove its sandbox", plugin, node.name)
			f.prove(seen(source, "%s", strings.TrimRight(logFields.Split(detail[1], 2)[0], `"]`)))
			f.advise(step("Repair %s on %s. The kubelet then retries.", plugin, node.name))
			if p.stage != report.Network || failure == nil || !p.recentWarning(failure) {
				f.Confidence = report.Likely
			}
		// A device driver is released at the same stage, and a pod that never started has other ways to stall.
		case failure == nil && p.stage == report.Network && !partial(p.pod) && p.overdue() && len(p.pod.Spec.ResourceClaims) == 0 && !p.pod.Spec.HostNetwork && p.pod.Status.Phase == corev1.PodRunning:
			f.Confidence, f.Summary = report.Possible, fmt.Sprintf("its containers have stopped, and %s has not removed its sandbox", node.name)
			f.prove(p.here("status", "no container runs, yet the phase is still %s", p.pod.Status.Phase))
		default:
			return
		}
		f.advise(p.kubeletLog("See the whole error."))
		p.Report(f)
	},
}
