package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var sandboxError = regexp.MustCompile(`(?s)(?:for (?:pod )?sandbox|pod network sandbox) \S+: (.*)|desc = (.*)`)

var sandboxFailing = &Cause{
	ID: "sandbox-failing",
	Doc: Doc{
		Title: "Its sandbox cannot be made, or keeps being remade",
		Meaning: `Before any container, the runtime makes the pod's sandbox and the CNI plugin gives it an address. A sandbox
			that keeps dying restarts every container in it; on all of a node's pods, that means that the kubelet and the
			runtime use different cgroup drivers.`,
		Confirm: `A FailedCreatePodSandBox or NetworkNotReady Event is the pod's latest complaint, or SandboxChanged repeats while its containers are stopped from outside.`,
		Fix:     `Repair the plugin or its address pool, or make the cgroup drivers agree.`,
	},
	On: stalled | crashing,
	Check: func(p *Pass) {
		node := p.nodeOf(p.pod)
		f := Finding{Confidence: report.Likely, Culprit: node.ref()}
		if p.symptom == crashing {
			e := p.ending()
			if e.by != outside || e.event == nil {
				return
			}
			f.Summary = "its sandbox on " + node.name + " keeps dying, and is remade"
			f.prove(p.here("event", "%s (%d times)", e.event.Message, e.event.Count))
			f.advise(step("Check that the kubelet's cgroupDriver and the runtime's (SystemdCgroup) agree."), p.kubeletLog("See what ends it."))
			p.Report(f)
			return
		}
		e := p.lastStartFailure()
		if p.tentative || e == nil || !slices.Contains(sandboxReasons, e.Reason) {
			return
		}
		text := messageOf(e)
		if m := sandboxError.FindStringSubmatch(text); m != nil {
			text = cmp.Or(m[1], m[2])
			if inner := sandboxError.FindStringSubmatch(text); inner != nil && inner[1] != "" {
				text = inner[1]
			}
		}
		if p.sandboxStillFails(e) {
			f.Confidence = report.Confirmed
		}
		f.prove(p.here("event", "%s", text))
		switch lower := strings.ToLower(e.Message); {
		case strings.Contains(lower, "no ip addresses available"), strings.Contains(lower, "failed to assign an ip"):
			f.Summary = node.name + " has no pod address left for it"
			f.advise(step("Free leaked addresses, or enlarge the node's pod range."))
		case strings.Contains(lower, "network"), strings.Contains(lower, "cni"):
			f.Summary = "the network plugin on " + node.name + " cannot set up its sandbox"
			f.advise(step("Repair the network plugin on %s; the kubelet retries.", node.name))
		case strings.Contains(lower, "runtime") && p.pod.Spec.RuntimeClassName != nil:
			f.Summary, f.Culprit = node.name+" cannot run its RuntimeClass "+*p.pod.Spec.RuntimeClassName, report.Ref{}
			f.advise(step("Install that handler on %s, or schedule the pod where it is.", node.name))
		default:
			// The pod's own settings can do this too: a sysctl, a host name, a host port.
			f.Summary, f.Culprit = "the runtime on "+node.name+" cannot make its sandbox", report.Ref{}
			f.advise(step("Correct what the error names, in the pod or on %s.", node.name))
		}
		p.Report(f)
	},
}

// sandboxStillFails reports whether a complaint is seen to hold now. The kubelet retries all the
// time, and the Event of a later step may be missing, so the status has to bear it out.
func (p *Pass) sandboxStillFails(e *corev1.Event) bool {
	made := podstate.Condition(p.pod, corev1.PodReadyToStartContainers)
	if made == nil || made.Status != corev1.ConditionFalse || !p.recentWarning(e) || !p.podEvents(p.pod).Present() {
		return false
	}
	if e.Reason == "NetworkNotReady" {
		ready := p.nodeOf(p.pod).ready
		return ready != nil && ready.Status == corev1.ConditionFalse
	}
	// A runtime that lost its process does not know why. A memory limit does that too.
	return sandboxError.MatchString(e.Message) && !runtimeDied.MatchString(e.Message) && !runtimeStarved.MatchString(e.Message)
}
