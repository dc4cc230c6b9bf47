package diagnose

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

var busyRemoval = regexp.MustCompile(`(?:remove|rename|unlinkat) (\S+):(?: \S+:)? device or resource busy`)

var volumeBusy = &Cause{
	ID: "volume-busy",
	Doc: Doc{
		Title: "A process holds a file, directory or copy of the volume's mount",
		Meaning: `The kubelet cannot unmount a volume while a process has a file open in it or works in it,
			nor unmap a raw block volume while a process has its loop device open.
			The holder is often a backup, log or security agent, on the host or in another pod.`,
		Confirm: `A node capture shows the process's descriptor, directory or mapping on that mount, or on a
			copy in another namespace that follows it. A private copy blocks nothing, and is blamed only when
			the kubelet's log shows that an old kernel refuses to remove the mount point. It is confirmed when that log
			names the same volume.`,
		Fix: `Make the process let go, or stop it. The kubelet retries by itself, at most two minutes apart.`,
	},
	On:       deleting,
	Explains: nodeCauses,
	Check: func(p *Pass) {
		s, ok := p.site()
		if !ok || p.stage != report.Volumes {
			return
		}
		for _, m := range s.mountsOf(p.uid()) {
			if holds := s.holders(m); len(holds) > 0 && !m.stray() {
				f := p.blameHolder(s, holds[0].Process, m.volume, report.Confirmed)
				for _, h := range holds[:min(len(holds), 3)] {
					f.prove(s.describeHold(h))
				}
				f.advise(p.releaseSteps(s, holds)...)
				p.Report(f)
				return
			}
		}
		p.checkPinnedMountPoint(s)
	},
}

func (p *Pass) blameHolder(s site, holder *capture.Process, volume string, confidence report.Confidence) Finding {
	f := Finding{Confidence: confidence, Summary: fmt.Sprintf("a process on %s keeps volume %q from unmounting", s.node, volume)}
	if holder.PodUID != "" && holder.PodUID != p.uid() {
		f.Summary = fmt.Sprintf("pod %s keeps its volume %q from unmounting", s.podOf(holder), volume)
		if name, known := s.Pods[holder.PodUID]; known {
			f.Culprit = evidence.Pods.Ref(name.Namespace, name.Name)
		}
	}
	if _, proof, ok := p.unmountFailure(volume); ok {
		f.prove(proof)
	} else if _, _, another := p.unmountFailure(""); another {
		// The kubelet complains of another volume, so this holder may only be passing through.
		f.Confidence = report.Possible
	} else {
		f.Confidence = f.Confidence.AtMost(report.Likely)
	}
	return f
}

func (p *Pass) releaseSteps(s site, holds []hold) []report.Step {
	if i := slices.IndexFunc(holds, func(h hold) bool { return s.vital(h.Process) }); i >= 0 {
		return []report.Step{step("The node needs %s. Drain %s, and then restart that service.", nameProcess(holds[i].Process), s.node)}
	}
	text := "Stop that process; the kubelet retries by itself."
	if len(holds) > 1 {
		text = fmt.Sprintf("Stop those %d processes; the kubelet retries by itself.", len(holds))
	}
	steps := []report.Step{s.run(text, "%s", s.releaseCommand(holds))}
	if name, known := s.Pods[holds[0].PodUID]; known && holds[0].PodUID != p.uid() {
		steps = append(steps, p.kubectl("If it takes hold again, stop its pod:", name.Namespace, "delete", "pod", name.Name))
	}
	return steps
}

// checkPinnedMountPoint covers kernels before 3.18, which refuse to remove a
// folder that is a mount point in any namespace.
func (p *Pass) checkPinnedMountPoint(s site) {
	m := p.kubeletSaid(busyRemoval)
	if m == nil {
		return
	}
	at, ok := volumeAt(m[1])
	if !ok || slices.ContainsFunc(s.mountsOf(p.uid()), func(m podMount) bool { return m.volume == at.volume }) {
		return
	}
	for _, namespace := range slices.Sorted(maps.Keys(s.OtherMounts)) {
		inside := s.where(func(process *capture.Process) bool { return process.MountNamespace == namespace })
		if len(inside) == 0 || !slices.ContainsFunc(s.OtherMounts[namespace], func(m capture.Mount) bool { return strings.HasSuffix(m.Point, at.key) }) {
			continue
		}
		f := p.blameHolder(s, inside[0], at.volume, report.Likely)
		f.prove(s.saw("the mount namespace of %s has a copy of the mount, which the node no longer has", nameProcess(inside[0])))
		f.advise(p.releaseSteps(s, []hold{{Process: inside[0]}})...)
		f.advise(step("Give its hostPath mount the propagation HostToContainer."))
		p.Report(f)
		return
	}
}
