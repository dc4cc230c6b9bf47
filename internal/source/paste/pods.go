package paste

import (
	"cmp"
	"net"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/describe"
)

const namePattern = `([a-z0-9][a-z0-9.-]*)`

var (
	podsHeader = regexp.MustCompile(`^(?:NAMESPACE\s+)?NAME\s+READY\s+STATUS\s+RESTARTS\s+AGE\b`)
	podRow     = regexp.MustCompile(`^(?:` + namePattern + `\s+)?(?:pods?/|po/)?` + namePattern + `\s+(\d{1,3})/(\d{1,3})\s+([A-Z][\w:/.-]*|rpc error: .*?)\s+` +
		`(\d{1,9})(?:\s+\((` + describe.AgePattern + `) ago\))?\s+(` + describe.AgePattern + `)(\s.*)?$`)
	initProgress = regexp.MustCompile(`^\d+/\d+$`)
	// startFailure matches the reasons for which a container waits before its first run.
	startFailure = regexp.MustCompile(`Image|^Create|^ContainerCreating$|^PodInitializing$|^RegistryUnavailable$|^rpc error`)
)

func isPodsLine(text string) bool {
	return podsHeader.MatchString(text) || strings.Contains(text, "/") && podRow.MatchString(text)
}

// readPods reads a table of kubectl get pods, whose header may be missing.
func (r *reader) readPods(lines []string, c command) int {
	for i, line := range lines {
		text := strings.TrimSpace(line)
		m := podRow.FindStringSubmatch(text)
		if m == nil {
			if i > 0 {
				return i
			}
			continue
		}
		pod := podOfRow(m)
		pod.Namespace = cmp.Or(m[1], c.namespace)
		limit := evidence.Limit{
			What:    "the containers, exit codes and finalizers of the pods in a table",
			Why:     "kubectl get pods prints only a summary of each",
			Command: describe.Kubectl(pod.Namespace, "get", "pods,events", "-o", "yaml"),
		}
		if m[1] != "" {
			limit.Command = describe.Kubectl("", "get", "pods,events", "-A", "-o", "yaml")
		}
		r.limit(limit)
		r.send(evidence.Pods.Type, pod)
	}
	return len(lines)
}

func (r *reader) send(t evidence.Type, object evidence.Object) {
	describe.Send(r.sink, t, object, evidence.Tabled)
	r.found = true
}

func podOfRow(m []string) *corev1.Pod {
	ready, status, restarted := m[3] == m[4], m[5], m[7]
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{}}}}
	pod.Name, pod.CreationTimestamp = m[2], describe.Ago(m[8])
	readWideColumns(pod, strings.Fields(m[9]))
	container := corev1.ContainerStatus{Ready: ready, RestartCount: number(m[6])}
	if restarted != "" {
		container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{FinishedAt: describe.Ago(restarted)}
	}
	if step, ok := strings.CutPrefix(status, "Init:"); ok {
		pod.Status.Phase, container.State = corev1.PodPending, stateOf(step)
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodInitialized, Status: corev1.ConditionFalse}}
	} else {
		readStatusColumn(pod, &container, status)
	}
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}
	if ready {
		condition.Status = corev1.ConditionTrue
	}
	pod.Status.Conditions = append(pod.Status.Conditions, condition)
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{container}
	return pod
}

// readWideColumns reads the columns after AGE: those of -o wide, and those of --show-labels.
func readWideColumns(pod *corev1.Pod, cells []string) {
	if len(cells) >= 2 && (cells[0] == "<none>" || net.ParseIP(cells[0]) != nil) {
		if cells[0] != "<none>" {
			pod.Status.PodIP = cells[0]
		}
		pod.Spec.NodeName = literal(cells[1])
	}
	if len(cells) == 0 {
		return
	}
	for pair := range strings.SplitSeq(cells[len(cells)-1], ",") {
		if key, value, ok := strings.Cut(pair, "="); ok && key != "" {
			if pod.Labels == nil {
				pod.Labels = map[string]string{}
			}
			pod.Labels[key] = value
		}
	}
}

// readStatusColumn sets the phase only where the column settles it. A container
// that has ended shows alike in a pod that has finished and between two restarts.
func readStatusColumn(pod *corev1.Pod, container *corev1.ContainerStatus, status string) {
	switch status {
	case "Terminating":
		pod.DeletionTimestamp = new(describe.Ago("0s"))
		if container.Ready {
			pod.Status.Phase, container.State = corev1.PodRunning, stateOf("Running")
		}
	case "Pending", "Failed", "Succeeded", "Unknown":
		pod.Status.Phase = corev1.PodPhase(status)
	case "SchedulingGated":
		pod.Status.Phase = corev1.PodPending
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: status}}
	case "NotReady":
		pod.Status.Phase = corev1.PodRunning
	case "NodeLost":
		pod.Status.Reason = status
	default:
		if podFailure.MatchString(status) {
			pod.Status.Phase, pod.Status.Reason = corev1.PodFailed, status
			return
		}
		container.State = stateOf(status)
		switch {
		case status == "Completed" && !restartedLately(container):
			pod.Status.Phase = corev1.PodSucceeded
		case startFailure.MatchString(status) && container.RestartCount == 0:
			pod.Status.Phase = corev1.PodPending
		case container.State.Terminated == nil:
			pod.Status.Phase = corev1.PodRunning
		}
	}
}

// restartedLately tells a container that exits cleanly in a loop from a Job that needed a retry.
func restartedLately(s *corev1.ContainerStatus) bool {
	run := s.LastTerminationState.Terminated
	return s.RestartCount > 0 && (run == nil || run.FinishedAt.After(describe.Ago("10m").Time))
}

var (
	podFailure = regexp.MustCompile(`^(?:Evicted|Preempting|DeadlineExceeded|Shutdown|NodeShutdown|Terminated|NodeAffinity|NodePorts|OutOf\S+|UnexpectedAdmissionError|TopologyAffinityError|SysctlForbidden)$`)
	endReason  = regexp.MustCompile(`^(?:Completed|Error|OOMKilled|StartError|ContainerCannotRun|ContainerStatusUnknown)$`)
)

func stateOf(status string) (state corev1.ContainerState) {
	switch word, digits, _ := strings.Cut(status, ":"); {
	case status == "Running":
		state.Running = &corev1.ContainerStateRunning{}
	case initProgress.MatchString(status):
		state.Waiting = &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
	case word == "ExitCode":
		state.Terminated = &corev1.ContainerStateTerminated{ExitCode: number(digits)}
	case word == "Signal":
		state.Terminated = &corev1.ContainerStateTerminated{Signal: number(digits)}
	case endReason.MatchString(status):
		state.Terminated = &corev1.ContainerStateTerminated{Reason: status}
	default:
		state.Waiting = &corev1.ContainerStateWaiting{Reason: status}
	}
	return state
}

func number(digits string) int32 {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int32(n)
}
