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
		Title: "A process keeps a volume from being unmounted (target is busy)",
		Meaning: `The pod's containers have exited, so kubectl shows Completed or Error (Terminating before Kubernetes 1.31). The kubelet cannot unmount a
			volume while a process has a file open in it, or has its working directory there. It cannot unmap a raw block volume while a process has the loop
			device open. The process is often a backup, log or security agent, on the host or in another pod.`,
		Confirm: `A node capture shows the process's open file, directory or memory mapping on that mount, or on a propagated copy in another mount namespace.
			The cause is confirmed when the kubelet's log names the same volume. A private copy of the mount is blamed only when that log shows that an old
			kernel refuses to remove the mount point ("device or resource busy").`,
		Fix:      `Make the process close its files in the volume, or stop the process. The kubelet retries by itself, about every two minutes at the slowest.`,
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
			if holders := s.holders(m); len(holders) > 0 && !m.stray() {
				f := blameHolder(p, s, holders[0].Process, m.volume, report.Confirmed)
				for _, h := range holders[:min(len(holders), 3)] {
					f.AddEvidence(s.describeHolder(h))
				}
				f.AddFix(releaseSteps(p, s, holders)...)
				p.Report(f)
				return
			}
		}
		checkPinnedMountPoint(p, s)
	},
}

func blameHolder(p *rule.Pass, s nodeCapture, holder *capture.Process, volume string, confidence report.Confidence) rule.Finding {
	f := rule.Finding{Confidence: confidence, Summary: fmt.Sprintf("a process on %s keeps volume %q from being unmounted", s.node, volume)}
	if holder.PodUID != "" && holder.PodUID != podUID(p) {
		f.Summary = fmt.Sprintf("pod %s keeps volume %q from being unmounted", s.podOf(holder), volume)
		if name, known := s.Pods[holder.PodUID]; known {
			f.Culprit = evidence.Pods.Ref(name.Namespace, name.Name)
		}
	}
	if _, proof, ok := unmountFailure(p, volume); ok {
		f.AddEvidence(proof)
	} else if _, _, another := unmountFailure(p, ""); another {
		// The kubelet's error is about another volume, so this process may be using the volume only briefly.
		f.Confidence = report.Possible
	} else {
		f.Confidence = f.Confidence.AtMost(report.Likely)
	}
	return f
}

func releaseSteps(p *rule.Pass, s nodeCapture, holders []mountHolder) []report.Step {
	if i := slices.IndexFunc(holders, func(h mountHolder) bool { return s.critical(h.Process) }); i >= 0 {
		return []report.Step{fix.Text("Do not kill %s: the node needs it. Drain %s, and then restart that service.", nameProcess(holders[i].Process), s.node)}
	}
	text := "Stop that process. The kubelet retries by itself."
	if len(holders) > 1 {
		text = fmt.Sprintf("Stop those %d processes. The kubelet retries by itself.", len(holders))
	}
	steps := []report.Step{s.fixf(text, "%s", s.releaseCommand(holders))}
	if name, known := s.Pods[holders[0].PodUID]; known && holders[0].PodUID != podUID(p) {
		steps = append(steps, fix.Kubectl(p, "If the process opens the volume again, delete its pod:", name.Namespace, "delete", "pod", name.Name))
	}
	return steps
}

// checkPinnedMountPoint covers kernels before 3.18, which refuse to remove a
// directory that is a mount point in any namespace.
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
		f.AddEvidence(s.evidencef("the mount namespace of %s still has a copy of the mount, which is already unmounted on the node", nameProcess(inside[0])))
		f.AddFix(releaseSteps(p, s, []mountHolder{{Process: inside[0]}})...)
		f.AddFix(fix.Text("If that process runs in a pod, set mountPropagation: HostToContainer on its hostPath mount."))
		p.Report(f)
		return
	}
}
