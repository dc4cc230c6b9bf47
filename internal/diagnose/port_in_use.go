package diagnose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/podstate"
)

var portInUse = &Cause{
	ID: "port-in-use",
	Doc: Doc{
		Title: "Its address is taken",
		Meaning: `The containers of a pod share one network, and a hostNetwork pod shares the node's, so only
			one of them can listen on a port.`,
		Confirm: `The bind is what failed. The holder is the running sibling, or the hostNetwork pod on that node,
			that declares the port, is started on it, or logs that it listens there.`,
		Fix: `Move one of the two to another port, or run only one.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		clue := p.clue(logread.AddressInUse)
		if clue == nil {
			return
		}
		wanted, what := offeredPorts(p.container.Container), "its address"
		if clue.Port != 0 {
			wanted, what = []int32{int32(clue.Port)}, fmt.Sprintf("port %d", clue.Port)
		}
		f := p.fromClue(what + " is already in use")
		if holder, port := p.holderIn(p.pod, wanted, true); holder != "" {
			f.Summary = fmt.Sprintf("port %d is taken by container %s of the same pod", port, holder)
			f.prove(p.here("spec", "container %s is running and serves port %d", holder, port))
			f.advise(step("Move %s or %s to another port.", p.container.Name, holder))
		} else if p.pod.Spec.HostNetwork {
			p.findHolderOnNode(&f, wanted)
		} else {
			f.advise(step("Find the second listener: another container, or the same one twice."))
		}
		p.Report(f)
	},
}

// holderIn finds a running container of a pod that serves one of the ports.
func (p *Pass) holderIn(pod *corev1.Pod, ports []int32, readLogs bool) (container string, port int32) {
	running := slices.DeleteFunc(podstate.RunningContainers(pod), func(c podstate.Container) bool { return pod.UID == p.pod.UID && c.Name == p.container.Name })
	for _, c := range running {
		if i := slices.IndexFunc(offeredPorts(c.Container), func(n int32) bool { return slices.Contains(ports, n) }); i >= 0 {
			return c.Name, offeredPorts(c.Container)[i]
		}
	}
	for _, c := range running {
		if !readLogs {
			break
		}
		for _, n := range logread.Read(textOf(p.Log(pod, c.Name, false))).Listening {
			if slices.Contains(ports, int32(n)) {
				return c.Name, int32(n)
			}
		}
	}
	return "", 0
}

func (p *Pass) findHolderOnNode(f *Finding, ports []int32) {
	node := p.pod.Spec.NodeName
	neighbours := evidence.OnNode(node)
	pods := evidence.Pods.Select(p.Reader, "", neighbours)
	if pods.Failed() {
		pods = evidence.Pods.Select(p.Reader, p.pod.Namespace, neighbours)
	}
	for _, pod := range evidence.Seen(pods) {
		if holder, port := p.holderIn(pod, ports, false); holder != "" && pod.Spec.HostNetwork && !podstate.Terminal(pod) {
			name := p.qualified(pod.Namespace, pod.Name)
			f.Summary = fmt.Sprintf("port %d on %s is taken by pod %s", port, node, name)
			f.prove(seen("spec "+pod.Namespace+"/"+pod.Name+" "+holder, "%s has hostNetwork too, and serves port %d", name, port))
			f.advise(step("Run only one of them on a node, or move one to another port."))
			return
		}
	}
	f.prove(p.here("spec", "it has hostNetwork, so a process on %s may hold the port", node))
	f.advise(onNode("Find the listener.", node, "ss -ltnup"))
}
