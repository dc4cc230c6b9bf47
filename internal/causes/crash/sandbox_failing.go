package crash

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/report"
)

var sandboxError = regexp.MustCompile(`(?s)(?:for (?:pod )?sandbox|pod network sandbox) \S+: (.*)|desc = (.*)`)

var sandboxFailing = &rule.Cause{
	ID: "sandbox-failing",
	Doc: rule.Doc{
		Title: "Its sandbox cannot be made, or keeps being remade",
		Meaning: `Before any container, the runtime makes the pod's sandbox and the CNI plugin gives it an address. A sandbox
			that keeps dying restarts every container in it; on all of a node's pods, that means that the kubelet and the
			runtime use different cgroup drivers.`,
		Confirm:  `A FailedCreatePodSandBox or NetworkNotReady Event is the pod's latest complaint, or SandboxChanged repeats while its containers are stopped from outside.`,
		Fix:      `Repair the plugin or its address pool, or make the cgroup drivers agree.`,
		Statuses: []string{"ContainerCreating", "CrashLoopBackOff"},
	},
	On: rule.Pending | rule.Crashing,
	Check: func(p *rule.Pass) {
		node := kube.NodeOf(p, p.Pod)
		f := rule.Finding{Confidence: report.Likely, Culprit: node.Ref()}
		if p.Symptom == rule.Crashing {
			e := lastrun.TerminationOf(p)
			if e.By != lastrun.External || e.Event == nil {
				return
			}
			f.Summary = "its sandbox on " + node.Name + " keeps dying, and is remade"
			f.AddEvidence(p.Evidencef("event", "%s (%d times)", e.Event.Message, e.Event.Count))
			f.AddFix(fix.Text("Check that the kubelet's cgroupDriver and the runtime's (SystemdCgroup) agree."), fix.KubeletLog(p, "See what ends it."))
			p.Report(f)
			return
		}
		e := lastStartFailure(p)
		if p.MayBeHealthy || e == nil || !slices.Contains(sandboxReasons, e.Reason) {
			return
		}
		text := kube.EventMessage(e)
		if m := sandboxError.FindStringSubmatch(text); m != nil {
			text = cmp.Or(m[1], m[2])
			if inner := sandboxError.FindStringSubmatch(text); inner != nil && inner[1] != "" {
				text = inner[1]
			}
		}
		if sandboxStillFails(p, e) {
			f.Confidence = report.Confirmed
		}
		f.AddEvidence(p.Evidencef("event", "%s", text))
		switch lower := strings.ToLower(e.Message); {
		case strings.Contains(lower, "no ip addresses available"), strings.Contains(lower, "failed to assign an ip"):
			f.Summary = node.Name + " has no pod address left for it"
			f.AddFix(fix.Text("Free leaked addresses, or enlarge the node's pod range."))
		case strings.Contains(lower, "network"), strings.Contains(lower, "cni"):
			f.Summary = "the network plugin on " + node.Name + " cannot set up its sandbox"
			f.AddFix(fix.Text("Repair the network plugin on %s; the kubelet retries.", node.Name))
		case strings.Contains(lower, "runtime") && p.Pod.Spec.RuntimeClassName != nil:
			f.Summary, f.Culprit = node.Name+" cannot run its RuntimeClass "+*p.Pod.Spec.RuntimeClassName, report.Ref{}
			f.AddFix(fix.Text("Install that handler on %s, or schedule the pod where it is.", node.Name))
		default:
			// The pod's own settings can do this too: a sysctl, a host name, a host port.
			f.Summary, f.Culprit = "the runtime on "+node.Name+" cannot make its sandbox", report.Ref{}
			f.AddFix(fix.Text("Correct what the error names, in the pod or on %s.", node.Name))
		}
		p.Report(f)
	},
}

// sandboxStillFails reports whether a complaint is seen to hold now. The kubelet retries all the
// time, and the Event of a later step may be missing, so the status has to bear it out.
func sandboxStillFails(p *rule.Pass, e *corev1.Event) bool {
	made := podstate.Condition(p.Pod, corev1.PodReadyToStartContainers)
	if made == nil || made.Status != corev1.ConditionFalse || !kube.RecentWarning(p, e) || !kube.PodEvents(p, p.Pod).Present() {
		return false
	}
	if e.Reason == "NetworkNotReady" {
		ready := kube.NodeOf(p, p.Pod).Ready
		return ready != nil && ready.Status == corev1.ConditionFalse
	}
	// A runtime that lost its process does not know why. A memory limit does that too.
	return sandboxError.MatchString(e.Message) && !runtimeDied.MatchString(e.Message) && !runtimeOutOfMemory.MatchString(e.Message)
}
