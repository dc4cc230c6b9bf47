package gate

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/kubeletlog"
	"github.com/podcause/podcause/report"
)

// noProcesses is the invariant that nothing of the pod can act.
var noProcesses = invariant{
	proofs: []proof{fenced, noProcessInCapture, reportedEnd, notInRuntime},
	objections: func(s *nodeState) []report.Check {
		return slices.Concat(s.inRuntime(), s.processInCapture(), s.runningInStatus(),
			s.failedKills(kubeletlog.StopContainers), s.loggedFailures(removeBlocker, kubeletlog.StopContainers, kubeletlog.RemoveCgroup))
	},
	unproven: func(s *nodeState) string {
		return fmt.Sprintf("the kubelet has not reported that the pod ended, and did not list its running pods (%s)", s.running.Why)
	},
}

var noProcessInCapture = proof{
	name: "capture", source: "Linux's /proc", versions: "any",
	shows: func(s *nodeState) (string, bool) { return s.inCapture("no process") },
}

var notInRuntime = proof{
	name: "not running", source: "kubelet/server/server.go", versions: supported,
	shows: func(s *nodeState) (string, bool) {
		return fmt.Sprintf("the container runtime on %s runs no container or sandbox of the pod", s.pod.Spec.NodeName), s.alive && s.running.Absent()
	},
}

// howToStop says how to end what runs.
func (s *nodeState) howToStop() string {
	if s.alive {
		return removeBlocker
	}
	return fmt.Sprintf("Power off %s, or stop the pod's containers on that node.", s.pod.Spec.NodeName)
}

func (s *nodeState) inRuntime() []report.Check {
	pod, runs := s.running.Get()
	if !runs {
		return nil
	}
	what := "the pod's sandbox"
	if len(pod.Spec.Containers) > 0 {
		what = "container " + pod.Spec.Containers[0].Name
	}
	return objectionf(s.howToStop(), "the container runtime on %s still runs %s", s.pod.Spec.NodeName, what)
}

func (s *nodeState) runningInStatus() []report.Check {
	statuses := s.statuses()
	if i := slices.IndexFunc(statuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil }); i >= 0 && s.alive {
		return objectionf(removeBlocker, "the kubelet is up, and reports container %s as running", statuses[i].Name)
	}
	return nil
}

// processInCapture knows a process by its container too, since a kubelet with cgroupsPerQOS off gives pods no cgroup.
func (s *nodeState) processInCapture() []report.Check {
	c := s.capture.Or(&capture.Capture{})
	var containers []string
	for _, status := range s.statuses() {
		if _, id, _ := strings.Cut(status.ContainerID, "://"); id != "" {
			containers = append(containers, id)
		}
	}
	i := slices.IndexFunc(c.Processes, func(p *capture.Process) bool {
		return p.PodUID == string(s.pod.UID) || !p.Monitor && slices.ContainsFunc(containers, func(id string) bool { return strings.Contains(p.Cgroup, id) })
	})
	if i < 0 {
		return nil
	}
	p := c.Processes[i]
	return objectionf(s.howToStop(), "PID %d (%s) of the pod still exists on %s, in state %c", p.PID, p.Name, s.pod.Spec.NodeName, p.State)
}
