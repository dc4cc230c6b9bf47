package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

// captureRation bounds the nodes that one run reaches into.
var captureRation = ration{20, "captures of further nodes", "over %d nodes need one; name fewer pods"}

// site is the capture of a node.
type site struct {
	*capture.Capture
	node string
}

// captureOf reads a node's capture, where the user has allowed one.
func (r *run) captureOf(node string) (site, bool) {
	if !r.scope.DeepNode {
		return site{}, false
	}
	if !r.draw(captureRation, node) {
		return site{}, false
	}
	found := r.Capture(node).Or(nil)
	if found == nil {
		return site{}, false
	}
	for _, problem := range found.Problems {
		r.noteGap("part of the capture of "+node, problem)
	}
	return site{found, node}, true
}

// stuckOnNode reports whether a deletion waits for something on a node that answers.
func (p *Pass) stuckOnNode() bool {
	return p.symptom == deleting && p.reached(report.Kill) && p.stage != report.Finalizers && p.overdue() &&
		p.pod.Spec.NodeName != "" && !p.nodeOf(p.pod).lost()
}

// site is the capture of the subject's node, for a deletion that is stuck there.
func (p *Pass) site() (site, bool) {
	if !p.stuckOnNode() {
		return site{}, false
	}
	return p.captureSinceDeletion()
}

// captureSinceDeletion passes over a capture from before the deletion, or before the end
// of a container. In that one, the pod's own processes still hold its volumes.
func (p *Pass) captureSinceDeletion() (site, bool) {
	s, ok := p.captureOf(p.pod.Spec.NodeName)
	if ok && !s.Taken.IsZero() && s.Taken.Before(lastStop(p.pod, p.deletedAt())) {
		p.noteGap("a recent capture of "+s.node, "the one given is older than a pod's deletion, or the end of its container")
		return site{}, false
	}
	return s, ok
}

// suggestCapture adds the step that looks on the node.
func (p *Pass) suggestCapture(f *Finding, question string) {
	if !p.scope.DeepNode {
		f.advise(p.podcause(question+", with a short-lived pod on the node:", "--deep=node"))
	}
	f.advise(p.kubeletLog("Read what the kubelet says of it."))
}

func (s site) saw(format string, args ...any) report.Evidence {
	return seen("node "+s.node, format, args...)
}

func (s site) run(text, format string, args ...any) report.Step {
	return onNode(text, s.node, fmt.Sprintf(format, args...))
}

// whole reports whether what the capture lacks was not on the node.
func (s site) whole() bool { return len(s.Problems) == 0 }

func (s site) process(pid int) *capture.Process {
	if i, ok := slices.BinarySearchFunc(s.Processes, pid, func(p *capture.Process, pid int) int { return cmp.Compare(p.PID, pid) }); ok {
		return s.Processes[i]
	}
	return nil
}

func (s site) where(test func(*capture.Process) bool) []*capture.Process {
	return slices.DeleteFunc(slices.Clone(s.Processes), func(p *capture.Process) bool { return !test(p) })
}

// processesOf lists a pod's processes, with its pause process last.
func (s site) processesOf(uid string) []*capture.Process {
	return slices.Concat(
		s.where(func(p *capture.Process) bool { return p.PodUID == uid && !p.Sandbox }),
		s.where(func(p *capture.Process) bool { return p.PodUID == uid && p.Sandbox }))
}

// alive is false for a process that has ended and only waits to be reaped.
func alive(p *capture.Process) bool { return p.State != 'Z' || p.ThreadCount > 1 }

var kubeletNames = []string{"kubelet", "kubelite", "hyperkube", "k3s", "k3s-server", "k3s-agent"}

func isKubelet(p *capture.Process) bool {
	return p.PodUID == "" && slices.Contains(kubeletNames, p.Name)
}

// vital reports whether ending a process would take more of the node with it.
func (s site) vital(p *capture.Process) bool {
	return p.PID == 1 || isKubelet(p) || p.Monitor || slices.Contains(s.Runtime.Daemons, p.PID)
}

// containerID strips the runtime's scheme from the ID in a container's status.
func containerID(status string) string {
	_, id, _ := strings.Cut(status, "://")
	return id
}

func nameProcess(p *capture.Process) string { return fmt.Sprintf("PID %d (%s)", p.PID, p.Name) }

// podOf names the pod that a process belongs to.
func (s site) podOf(p *capture.Process) string {
	if name, ok := s.Pods[p.PodUID]; ok {
		return name.Namespace + "/" + name.Name
	}
	return p.PodUID
}

func pids(processes []*capture.Process) string {
	texts := make([]string, len(processes))
	for i, p := range processes {
		texts[i] = strconv.Itoa(p.PID)
	}
	return strings.Join(texts, " ")
}

// stopCommand stops the container that a process is in, with the runtime's own tool where the node has one.
func (s site) stopCommand(p *capture.Process) string {
	if len(s.Runtime.Stop) > 0 && p.ContainerID != "" {
		return shellescape.QuoteCommand(append(slices.Clone(s.Runtime.Stop), p.ContainerID))
	}
	return "kill -KILL " + pids(s.where(func(other *capture.Process) bool {
		return other == p || p.ContainerID != "" && other.ContainerID == p.ContainerID
	}))
}

// versionFolder is where the kubelet keeps the present content of a Secret or ConfigMap.
var versionFolder = regexp.MustCompile(`^/\.\.\d{4}_[\d_.]+`)

// shortPath drops the kubelet's folders from a path inside a pod's volume.
func shortPath(path string) string {
	if at, ok := volumeAt(path); ok {
		return ".../" + at.volume + versionFolder.ReplaceAllString(at.below, "")
	}
	return phrase.Clip(path, summaryLimit)
}
