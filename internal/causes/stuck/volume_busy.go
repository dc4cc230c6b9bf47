package stuck

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/report"
)

var busyRemoval = regexp.MustCompile(`(?:remove|rename|unlinkat) (\S+):(?: \S+:)? device or resource busy`)

var volumeBusy = &rule.Cause{
	ID: "volume-busy",
	Doc: rule.Doc{
		Title: "A process holds a file, directory or copy of the volume's mount",
		Meaning: `The kubelet cannot unmount a volume while a process has a file open in it or works in it,
			nor unmap a raw block volume while a process has its loop device open.
			The holder is often a backup, log or security agent, on the host or in another pod.`,
		Confirm: `A node capture shows the process's descriptor, directory or mapping on that mount, or on a
			copy in another namespace that follows it. A private copy blocks nothing, and is blamed only when
			the kubelet's log shows that an old kernel refuses to remove the mount point. It is confirmed when that log
			names the same volume.`,
		Fix:      `Make the process let go, or stop it. The kubelet retries by itself, at most two minutes apart.`,
		Statuses: []string{"Terminating", "Completed", "Error"},
	},
	On:        rule.Terminating,
	Explains:  nodeCauses,
	ConfirmIf: captureIsConclusive,
	Check: func(p *rule.Pass) {
		s, ok := captureOfStuckPod(p)
		if !ok || p.Stage != report.Volumes {
			return
		}
		for _, m := range s.mountsOf(podUID(p)) {
			if holds := s.holders(m); len(holds) > 0 && !m.stray() {
				f := blameHolder(p, s, holds[0].Process, m.volume, report.Confirmed)
				for _, h := range holds[:min(len(holds), 3)] {
					f.AddEvidence(s.describeHolder(h))
				}
				f.AddFix(releaseSteps(p, s, holds)...)
				p.Report(f)
				return
			}
		}
		checkPinnedMountPoint(p, s)
	},
}

func blameHolder(p *rule.Pass, s nodeCapture, holder *capture.Process, volume string, confidence report.Confidence) rule.Finding {
	f := rule.Finding{Confidence: confidence, Summary: fmt.Sprintf("a process on %s keeps volume %q from unmounting", s.node, volume)}
	if holder.PodUID != "" && holder.PodUID != podUID(p) {
		f.Summary = fmt.Sprintf("pod %s keeps its volume %q from unmounting", s.podOf(holder), volume)
		if name, known := s.Pods[holder.PodUID]; known {
			f.Culprit = evidence.Pods.Ref(name.Namespace, name.Name)
		}
	}
	if _, proof, ok := unmountFailure(p, volume); ok {
		f.AddEvidence(proof)
	} else if _, _, another := unmountFailure(p, ""); another {
		// The kubelet complains of another volume, so this holder may only be passing through.
		f.Confidence = report.Possible
	} else {
		f.Confidence = f.Confidence.AtMost(report.Likely)
	}
	return f
}

func releaseSteps(p *rule.Pass, s nodeCapture, holds []mountHolder) []report.Step {
	if i := slices.IndexFunc(holds, func(h mountHolder) bool { return s.critical(h.Process) }); i >= 0 {
		return []report.Step{fix.Text("The node needs %s. Drain %s, and then restart that service.", nameProcess(holds[i].Process), s.node)}
	}
	text := "Stop that process; the kubelet retries by itself."
	if len(holds) > 1 {
		text = fmt.Sprintf("Stop those %d processes; the kubelet retries by itself.", len(holds))
	}
	steps := []report.Step{s.fixf(text, "%s", s.releaseCommand(holds))}
	if name, known := s.Pods[holds[0].PodUID]; known && holds[0].PodUID != podUID(p) {
		steps = append(steps, fix.Kubectl(p, "If it takes hold again, stop its pod:", name.Namespace, "delete", "pod", name.Name))
	}
	return steps
}

// checkPinnedMountPoint covers kernels before 3.18, which refuse to remove a
// folder that is a mount point in any namespace.
func checkPinnedMountPoint(p *rule.Pass, s nodeCapture) {
	m := matchKubeletLog(p, busyRemoval)
	if m == nil {
		return
	}
	at, ok := volumeAt(m[1])
	if !ok || slices.ContainsFunc(s.mountsOf(podUID(p)), func(m podMount) bool { return m.volume == at.volume }) {
		return
	}
	for _, namespace := range slices.Sorted(maps.Keys(s.OtherMounts)) {
		inside := s.processesWhere(func(process *capture.Process) bool { return process.MountNamespace == namespace })
		if len(inside) == 0 || !slices.ContainsFunc(s.OtherMounts[namespace], func(m capture.Mount) bool { return strings.HasSuffix(m.Point, at.key) }) {
			continue
		}
		f := blameHolder(p, s, inside[0], at.volume, report.Likely)
		f.AddEvidence(s.evidencef("the mount namespace of %s has a copy of the mount, which the node no longer has", nameProcess(inside[0])))
		f.AddFix(releaseSteps(p, s, []mountHolder{{Process: inside[0]}})...)
		f.AddFix(fix.Text("Give its hostPath mount the propagation HostToContainer."))
		p.Report(f)
		return
	}
}
