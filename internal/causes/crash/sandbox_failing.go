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
		Title: "FailedCreatePodSandBox: the pod sandbox cannot be created, or keeps being recreated",
		Meaning: `The pod stays in ContainerCreating, because the container runtime cannot create its sandbox or the CNI plugin cannot give it an IP address.
			Or it shows CrashLoopBackOff, because the sandbox keeps dying and its containers restart. If that happens to all pods on a node, the kubelet and the
			runtime likely use different cgroup drivers.`,
		Confirm:  `The pod's latest failure is a FailedCreatePodSandBox or NetworkNotReady Event. Or SandboxChanged Events repeat as its containers restart.`,
		Fix:      `Fix the CNI plugin or its pool of IP addresses, or give the kubelet and the container runtime the same cgroup driver.`,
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
			f.Summary = "the pod sandbox on " + node.Name + " keeps dying and being recreated"
			f.AddEvidence(p.Evidencef("event", "%s (%d times)", e.Event.Message, e.Event.Count))
			f.AddFix(fix.Text("Check that the kubelet (cgroupDriver) and the container runtime (SystemdCgroup) use the same cgroup driver."), fix.KubeletLog(p, "Read the kubelet's log to see what stops the sandbox."))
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
			f.Summary = node.Name + " has no free IP address for the pod"
			f.AddFix(fix.Text("Free any leaked IP addresses, or enlarge the node's range of pod IP addresses."))
		case strings.Contains(lower, "network"), strings.Contains(lower, "cni"):
			f.Summary = "the network plugin on " + node.Name + " cannot set up the pod's network"
			f.AddFix(fix.Text("Fix the network (CNI) plugin on %s. The kubelet retries by itself.", node.Name))
		case strings.Contains(lower, "runtime") && p.Pod.Spec.RuntimeClassName != nil:
			f.Summary, f.Culprit = node.Name+" cannot run RuntimeClass "+*p.Pod.Spec.RuntimeClassName, report.Ref{}
			f.AddFix(fix.Text("Install the handler of that RuntimeClass on %s, or schedule the pod on a node that has it.", node.Name))
		default:
			// The pod's own settings can do this too: a sysctl, a host name, a host port.
			f.Summary, f.Culprit = "the container runtime on "+node.Name+" cannot create the pod sandbox", report.Ref{}
			f.AddFix(fix.Text("Fix the problem in the quoted Event. It may be in the pod's spec or on %s.", node.Name))
		}
		p.Report(f)
	},
}

// sandboxStillFails reports whether the failure in an Event is still current. The kubelet retries all the time, and the Event of a later step
// may be missing, so the pod's status has to agree.
func sandboxStillFails(p *rule.Pass, e *corev1.Event) bool {
	sandboxReady := podstate.Condition(p.Pod, corev1.PodReadyToStartContainers)
	if sandboxReady == nil || sandboxReady.Status != corev1.ConditionFalse || !kube.RecentWarning(p, e) || !kube.PodEvents(p, p.Pod).Present() {
		return false
	}
	if e.Reason == "NetworkNotReady" {
		ready := kube.NodeOf(p, p.Pod).Ready
		return ready != nil && ready.Status == corev1.ConditionFalse
	}
	// A runtime that lost its process does not know why. A memory limit that is too low can be the reason.
	return sandboxError.MatchString(e.Message) && !runtimeDied.MatchString(e.Message) && !runtimeOutOfMemory.MatchString(e.Message)
}
