package crash

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
)

var portInUse = &rule.Cause{
	ID: "port-in-use",
	Doc: rule.Doc{
		Title: "Its address is taken",
		Meaning: `The containers of a pod share one network, and a hostNetwork pod shares the node's, so only
			one of them can listen on a port.`,
		Confirm: `The bind is what failed. The holder is the running sibling, or the hostNetwork pod on that node,
			that declares the port, is started on it, or logs that it listens there.`,
		Fix:      `Move one of the two to another port, or run only one.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On: rule.Crashing,
	Check: lastrun.OnClue(logread.AddressInUse, func(p *rule.Pass, clue *logread.Clue) {
		wanted, what := spec.OfferedPorts(p.Container.Container), "its address"
		if clue.Port != 0 {
			wanted, what = []int32{int32(clue.Port)}, fmt.Sprintf("port %d", clue.Port)
		}
		f := lastrun.NewFinding(p, clue, what+" is already in use")
		if holder, port := holderIn(p, p.Pod, wanted, true); holder != "" {
			f.Summary = fmt.Sprintf("port %d is taken by container %s of the same pod", port, holder)
			f.AddEvidence(p.Evidencef("spec", "container %s is running and serves port %d", holder, port))
			f.AddFix(fix.Text("Move %s or %s to another port.", p.Container.Name, holder))
		} else if p.Pod.Spec.HostNetwork {
			findHolderOnNode(p, &f, wanted)
		} else {
			f.AddFix(fix.Text("Find the second listener: another container, or the same one twice."))
		}
		p.Report(f)
	}),
}

// holderIn finds a running container of a pod that serves one of the ports.
func holderIn(p *rule.Pass, pod *corev1.Pod, ports []int32, readLogs bool) (container string, port int32) {
	running := slices.DeleteFunc(podstate.RunningContainers(pod), func(c podstate.Container) bool { return pod.UID == p.Pod.UID && c.Name == p.Container.Name })
	for _, c := range running {
		if i := slices.IndexFunc(spec.OfferedPorts(c.Container), func(n int32) bool { return slices.Contains(ports, n) }); i >= 0 {
			return c.Name, spec.OfferedPorts(c.Container)[i]
		}
	}
	for _, c := range running {
		if !readLogs {
			break
		}
		for _, n := range logread.Read(kube.LogText(p.Log(pod, c.Name, false))).Listening {
			if slices.Contains(ports, int32(n)) {
				return c.Name, int32(n)
			}
		}
	}
	return "", 0
}

func findHolderOnNode(p *rule.Pass, f *rule.Finding, ports []int32) {
	node := p.Pod.Spec.NodeName
	neighbours := evidence.OnNode(node)
	pods := evidence.Pods.Select(p.Reader, "", neighbours)
	if pods.Failed() {
		pods = evidence.Pods.Select(p.Reader, p.Pod.Namespace, neighbours)
	}
	for _, pod := range evidence.Seen(pods) {
		if holder, port := holderIn(p, pod, ports, false); holder != "" && pod.Spec.HostNetwork && !podstate.Terminal(pod) {
			name := kube.QualifiedName(p, pod.Namespace, pod.Name)
			f.Summary = fmt.Sprintf("port %d on %s is taken by pod %s", port, node, name)
			f.AddEvidence(rule.NewEvidence("spec", pod.Namespace+"/"+pod.Name+" "+holder, "%s has hostNetwork too, and serves port %d", name, port))
			f.AddFix(fix.Text("Run only one of them on a node, or move one to another port."))
			return
		}
	}
	f.AddEvidence(p.Evidencef("spec", "it has hostNetwork, so a process on %s may hold the port", node))
	f.AddFix(fix.OnNode("Find the listener.", node, "ss -ltnup"))
}
