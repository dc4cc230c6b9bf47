package podstate

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/report"
)

// loopWindow is how long the kubelet remembers a crash when it sets its back-off.
const loopWindow = 10 * time.Minute

// Container joins a container's spec with its status.
type Container struct {
	*corev1.Container
	// Status is never nil. It is empty until the kubelet has reported.
	Status *corev1.ContainerStatus
	Role   report.Role
	// podPolicy is empty for a pod that was rebuilt from a text.
	podPolicy corev1.RestartPolicy
}

// RestartingAll is the reason that every container gets when one's exit restarts them all. The run has no times.
const RestartingAll = "RestartingAllContainers"

// Containers lists a pod's init containers and then its ordinary ones.
func Containers(pod *corev1.Pod) []Container {
	out := make([]Container, 0, len(pod.Spec.InitContainers)+len(pod.Spec.Containers))
	for i := range pod.Spec.InitContainers {
		c := &pod.Spec.InitContainers[i]
		role := report.InitContainer
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			role = report.Sidecar
		}
		out = append(out, Container{c, statusOf(pod.Status.InitContainerStatuses, c.Name), role, pod.Spec.RestartPolicy})
	}
	for i := range pod.Spec.Containers {
		c := &pod.Spec.Containers[i]
		out = append(out, Container{Container: c, Status: statusOf(pod.Status.ContainerStatuses, c.Name), podPolicy: pod.Spec.RestartPolicy})
	}
	return out
}

func statusOf(statuses []corev1.ContainerStatus, name string) *corev1.ContainerStatus {
	for i := range statuses {
		if statuses[i].Name == name {
			return &statuses[i]
		}
	}
	return &corev1.ContainerStatus{Name: name}
}

// RunningContainers lists the containers that the kubelet last reported as running.
func RunningContainers(pod *corev1.Pod) []Container {
	return slices.DeleteFunc(Containers(pod), func(c Container) bool { return c.Status.State.Running == nil })
}

// LastRun returns the newest run that has ended, or nil.
func (c Container) LastRun() *corev1.ContainerStateTerminated {
	return cmp.Or(c.Status.State.Terminated, c.Status.LastTerminationState.Terminated)
}

// Lifetime is how long a run lasted. It is not known for a process that never
// started, whose start the runtime dates to 1970.
func Lifetime(run *corev1.ContainerStateTerminated) (time.Duration, bool) {
	if run == nil || run.StartedAt.Unix() <= 0 || run.FinishedAt.IsZero() {
		return 0, false
	}
	return max(run.FinishedAt.Sub(run.StartedAt.Time), 0), true
}

// Waiting returns the kubelet's reason and message for a container that is not running.
func (c Container) Waiting() (reason, message string) {
	if w := c.Status.State.Waiting; w != nil {
		return w.Reason, w.Message
	}
	return "", ""
}

// StaysDown reports whether the container has ended and is known not to be restarted. Its own rules come
// first, then its own policy, then the pod's, as in ContainerShouldRestart in pkg/api/v1/pod.
func (c Container) StaysDown() bool {
	done := c.Status.State.Terminated
	if done == nil {
		return false
	}
	for _, rule := range c.RestartPolicyRules {
		if on := rule.ExitCodes; on != nil && slices.Contains(on.Values, done.ExitCode) == (on.Operator == corev1.ContainerRestartRuleOnExitCodesOpIn) {
			return false
		}
	}
	policy := c.podPolicy
	if c.RestartPolicy != nil {
		policy = corev1.RestartPolicy(*c.RestartPolicy)
	}
	return policy == corev1.RestartPolicyNever || done.ExitCode == 0 && (policy == corev1.RestartPolicyOnFailure || c.Role == report.InitContainer)
}

// Finished reports whether the container has done its work, and is not meant to run again.
func (c Container) Finished() bool {
	done := c.Status.State.Terminated
	return c.StaysDown() && done.ExitCode == 0 && done.Reason != "OOMKilled" && done.Reason != "Error"
}

// Looping reports whether the container keeps restarting. A loop is often caught
// as running or terminated, so the history decides and not the present state.
func (c Container) Looping(now time.Time) bool {
	if reason, _ := c.Waiting(); reason == "CrashLoopBackOff" {
		return true
	}
	return !c.Finished() && c.restartsOften(now)
}

// LoopEnds is when the container's last restart will no longer count as recent.
func (c Container) LoopEnds() time.Time {
	var restarted time.Time
	if run := c.LastRun(); run != nil && !run.FinishedAt.IsZero() {
		restarted = run.FinishedAt.Time
	} else if running := c.Status.State.Running; running != nil {
		// The kubelet forgets a run once its container has been pruned, and keeps no times for some.
		restarted = running.StartedAt.Time
	}
	return restarted.Add(loopWindow)
}

func (c Container) restartsOften(now time.Time) bool {
	// One that is down, with no time to say otherwise, is between two runs.
	run := c.LastRun()
	undated := c.Status.State.Running == nil && run != nil && run.FinishedAt.IsZero()
	return c.Status.RestartCount >= 2 && (undated || !now.After(c.LoopEnds()))
}

// ExitKilled is the exit code of a process that SIGKILL ended.
const ExitKilled = 128 + 9

// Signalled reports whether a run's exit code is that of SIGKILL or SIGTERM, with which a kubelet stops a container.
func Signalled(run *corev1.ContainerStateTerminated) bool {
	const exitTerminated = 128 + 15
	return run.ExitCode == ExitKilled || run.ExitCode == exitTerminated
}

// LacksResourcesForQoS reports whether a pod's QoS class needs limits or requests that the pod does not show.
// It follows ComputePodQOS in pkg/apis/core/v1/helper/qos of Kubernetes.
func LacksResourcesForQoS(pod *corev1.Pod) bool {
	var all []corev1.ResourceRequirements
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		all = append(all, c.Resources)
	}
	unlimited := func(r corev1.ResourceRequirements) bool { return r.Limits.Cpu().IsZero() || r.Limits.Memory().IsZero() }
	asks := func(r corev1.ResourceRequirements) bool { return len(r.Limits)+len(r.Requests) > 0 }
	shared := pod.Spec.Resources
	switch pod.Status.QOSClass {
	case corev1.PodQOSGuaranteed:
		return slices.ContainsFunc(all, unlimited) && (shared == nil || unlimited(*shared))
	case corev1.PodQOSBurstable:
		return !slices.ContainsFunc(all, asks) && (shared == nil || !asks(*shared))
	}
	return false
}
