package diagnose

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/kubeletlog"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

var (
	// networkTeardown has the words of containerd, CRI-O and cri-dockerd.
	networkTeardown = regexp.MustCompile(`(?s)(?:(?:failed to (?:destroy network|remove network namespace|create pod network)|network teardown failed) for (?:pod )?sandbox \S+|` +
		`failed to teardown pod \S+(?: network)?|failed to check network namespace closed):? ?(.*)`)
	// sandboxFailure is the kubelet's own wording, which is the same for every runtime.
	sandboxFailure = regexp.MustCompile(`(?s)KillPodSandboxError: "?(?:rpc error: code = \w+ desc = )?(.*)`)
	aboutNetwork   = regexp.MustCompile(`(?i)\bcni\b|network|netns|plugin type=`)
	cniPlugin      = regexp.MustCompile(`plugin type="([^"]+)"|failed to get network "([^"]+)"`)
)

var networkTeardownFailing = &Cause{
	ID: "network-teardown-failing",
	Doc: Doc{
		Title: "The network plugin cannot remove the sandbox",
		Meaning: `The containers have stopped, and the CNI plugin fails when the runtime asks it to release the
			pod's network. Usually the plugin's agent is down, its credentials have expired, or its
			configuration has outlived it. It is a fault of the node, and holds every pod deleted there.`,
		Confirm: `A FailedKillPod Event carries the plugin's error, and keeps coming. Without one, stopped containers in a pod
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
		if node.lost() || p.unprepareFailure() != nil {
			return
		}
		failure := p.lastEvent(p.pod, saying("FailedKillPod", ""))
		message, source := "", p.here("event", "").Source
		if failure != nil {
			message = phrase.Unescape(failure.Message)
		} else if m := p.kubeletSaid(killFailure); m != nil {
			message, source = m[0], p.quoteKubelet("").Source
		}
		f := Finding{Confidence: report.Possible, Culprit: node.ref(), Summary: fmt.Sprintf("its containers have stopped, and %s has not removed its sandbox", node.name)}
		quote := func(text string) { f.prove(seen(source, "%s", strings.TrimRight(kubeletlog.TrimFields(text), `"]`))) }
		known, other := networkTeardown.FindStringSubmatch(message), sandboxFailure.FindStringSubmatch(message)
		switch {
		case strings.Contains(message, "KillContainerError"):
			return
		case known != nil:
			quote(known[1])
			blamePlugin(&f, known[1], node.name)
			if p.stage == report.Network && failure != nil && p.podEvents(p.pod).Present() && p.keepsComing(failure) && !p.mayHaveMovedOn(failure) {
				f.Confidence = report.Confirmed
			}
		case other != nil:
			quote(other[1])
			if aboutNetwork.MatchString(other[1]) {
				blamePlugin(&f, other[1], node.name)
			}
		case failure == nil && p.onlySandboxLeft():
			f.prove(p.here("status", "no container runs, yet the phase is still %s", p.pod.Status.Phase))
		default:
			return
		}
		f.advise(p.kubeletLog("See the whole error."))
		p.Report(f)
	},
}

// killFailure matches the whole of a kubelet's line on a failed attempt to stop a pod.
var killFailure = regexp.MustCompile(`(?s).*(?:KillPodSandboxError|KillContainerError|` + networkTeardown.String() + `).*`)

func blamePlugin(f *Finding, message, node string) {
	plugin := "the network plugin"
	if m := cniPlugin.FindStringSubmatch(message); m != nil && m[1] != "" {
		plugin = "CNI plugin " + m[1]
	} else if m != nil {
		plugin = "the CNI of network " + m[2]
	}
	f.Confidence, f.Summary = report.Likely, fmt.Sprintf("%s on %s cannot remove its sandbox", plugin, node)
	f.advise(step("Repair %s on %s. The kubelet then retries.", plugin, node))
}

// keepsComing tells a standing failure from one that the kubelet's next attempt got past.
// CRI-O reports a failed teardown once from 1.34, and then goes on without it.
func (p *Pass) keepsComing(e *corev1.Event) bool {
	return p.recentWarning(e) && (e.Count > 1 || e.Series != nil)
}

// mayHaveMovedOn reports whether the kubelet may be past the sandbox by now, and failing
// at the pod's devices, which makes no Event.
func (p *Pass) mayHaveMovedOn(failure *corev1.Event) bool {
	return len(p.deviceClaims()) > 0 && p.now.Sub(eventTime(failure)) > longDrain
}

// onlySandboxLeft reports whether nothing but its sandbox can hold an overdue pod. A device
// driver is released at the same stage, and a pod that never started has other ways to stall.
func (p *Pass) onlySandboxLeft() bool {
	if partial(p.pod) || !p.overdue() || len(p.deviceClaims()) > 0 || p.pod.Spec.HostNetwork || p.pod.Status.Phase != corev1.PodRunning {
		return false
	}
	return p.stage == report.Network || p.staleStatus() && p.atRuntime().Present()
}
