package diagnose

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/kubeletlog"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var kubeletRation = ration{10, "the kubelets of further nodes", "over %d nodes have a stuck pod; name fewer pods"}

// kubeletLines lists what the kubelet has complained of about a stuck pod, newest first.
// It leaves out the failures that a later unmount shows to be over.
func (p *Pass) kubeletLines() []string {
	if !p.stuckOnNode() {
		return nil
	}
	return kubeletlog.AboutPod(p.kubeletRecords(p.pod.Spec.NodeName), p.pod)
}

// kubeletRecords reads a kubelet's log from the node's capture, or else through the API.
func (r *run) kubeletRecords(node string) []string {
	records, read := r.kubeletLogs[node]
	if read {
		return records
	}
	if s, ok := r.captureOf(node); ok {
		records = kubeletlog.Records(s.KubeletLog)
	}
	if len(records) == 0 && r.draw(kubeletRation, node) {
		records = textOf(r.KubeletLog(node))
	}
	r.kubeletLogs[node] = records
	return records
}

// kubeletSaid returns the submatches of the kubelet's newest line about the pod that fits a pattern.
func (p *Pass) kubeletSaid(pattern *regexp.Regexp) []string {
	for _, line := range p.kubeletLines() {
		if m := pattern.FindStringSubmatch(line); m != nil {
			return m
		}
	}
	return nil
}

func (p *Pass) quoteKubelet(format string, args ...any) report.Evidence {
	return seen("kubelet "+p.pod.Spec.NodeName, format, args...)
}

// unmountFailure is the kubelet's last word on a volume of the pod, or on any when none is named.
func (p *Pass) unmountFailure(volume string) (name string, proof report.Evidence, ok bool) {
	failure, ok := kubeletlog.LastUnmountFailure(p.kubeletLines(), volume, shortPath)
	if !ok {
		return "", report.Evidence{}, false
	}
	return failure.Volume, p.quoteKubelet("volume %s: %s", failure.Volume, failure.Reason), true
}

// atRuntime is the pod as its node's runtime has it. It is Absent when nothing of
// it runs, and has no containers when only its sandbox does.
func (p *Pass) atRuntime() evidence.Fact[*corev1.Pod] {
	node := p.pod.Spec.NodeName
	if !p.stuckOnNode() || !p.draw(kubeletRation, node) {
		return evidence.Fact[*corev1.Pod]{Why: "not asked"}
	}
	running := p.RunningPods(node)
	// Only a kubelet's list can show that nothing runs.
	if running.Absent() {
		return evidence.Fact[*corev1.Pod]{Why: "the kubelet does not list its pods"}
	}
	return evidence.Find(running, func(pod *corev1.Pod) bool { return string(pod.UID) == podstate.NodeUID(p.pod) })
}

// staleStatus reports whether the runtime says that containers have ended which the API shows as running.
func (p *Pass) staleStatus() bool {
	if p.stage != report.Kill {
		return false
	}
	found := p.atRuntime()
	pod, listed := found.Get()
	return found.Absent() || listed && len(pod.Spec.Containers) == 0
}

// uid is the pod's UID as its node knows it.
func (p *Pass) uid() string { return podstate.NodeUID(p.pod) }
