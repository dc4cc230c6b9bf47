package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// runsOnNode is Present if the node runs a container, and Absent if it has ended. The
// status cannot tell: the kubelet does not update it while it waits for any container to stop.
func (p *Pass) runsOnNode(c podstate.Container) evidence.State {
	node := p.pod.Spec.NodeName
	if !p.slowToStop() && !p.stuckOnNode() {
		return evidence.Unknown
	}
	state := evidence.Unknown
	if s, ok := p.captureSinceDeletion(); ok {
		id, processes := containerID(c.Status.ContainerID), s.processesOf(p.uid())
		if id != "" && slices.ContainsFunc(processes, func(process *capture.Process) bool { return process.ContainerID == id && alive(process) }) {
			state = evidence.Present
		} else if id != "" && s.whole() && len(processes) > 0 {
			// With no process of the pod at all, the node may not keep pods in cgroups.
			state = evidence.Absent
		}
	}
	if state == evidence.Present || !p.draw(kubeletRation, node) {
		return state
	}
	running := p.RunningPods(node)
	listed := evidence.Find(running, func(pod *corev1.Pod) bool {
		return string(pod.UID) == p.uid() && slices.ContainsFunc(pod.Spec.Containers, func(other corev1.Container) bool { return other.Name == c.Name })
	})
	if listed.Present() || running.Present() {
		return listed.State
	}
	return state
}

// notEnded lists the containers that are shown as running, less those of several that have ended on the node.
func (p *Pass) notEnded() []podstate.Container {
	running := podstate.RunningContainers(p.pod)
	if len(running) < 2 {
		return running
	}
	return slices.DeleteFunc(running, func(c podstate.Container) bool { return p.runsOnNode(c) == evidence.Absent })
}

// stillRunning lists the containers that the kubelet has told to stop and that
// have not. A sidecar is told only after the others have gone.
func (p *Pass) stillRunning() []podstate.Container {
	running := p.notEnded()
	if main := slices.DeleteFunc(slices.Clone(running), func(c podstate.Container) bool { return c.Role == report.Sidecar }); len(main) > 0 {
		return main
	}
	return running[max(len(running)-1, 0):]
}

// doubtWhich lowers a finding that blames one of several containers, unless the node says that it runs.
func (p *Pass) doubtWhich(f *Finding, c podstate.Container) {
	if running := p.notEnded(); len(running) > 1 && p.runsOnNode(c) != evidence.Present {
		f.Confidence = report.Possible
		f.prove(p.here("status", "%s are shown as running until the last has ended, so it may be another", phrase.List(containerNames(running))))
	}
}

func containerNames(containers []podstate.Container) []string {
	names := make([]string, len(containers))
	for i, c := range containers {
		names[i] = c.Name
	}
	return names
}
