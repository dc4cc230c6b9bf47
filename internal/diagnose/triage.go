package diagnose

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

const (
	// settleTime is how long a step of a start or a deletion may take before it counts as stuck.
	settleTime = 10 * time.Second
	// complaintTime is how long a start may take when an Event or the scheduler complains of it.
	complaintTime = 20 * time.Second
	// readyTime is how long a container may take to get ready, after its probes' delays.
	readyTime = time.Minute
	// silentTime is how long a start may take when nothing complains of it.
	silentTime = 5 * time.Minute
)

// ordinaryWaits are the reasons for which a container waits that do not say that it cannot be created.
var ordinaryWaits = []string{"", "ContainerCreating", "PodInitializing", "CrashLoopBackOff", podstate.RestartingAll}

func (r *run) triageAll(pods []*corev1.Pod) []*subject {
	var subjects []*subject
	for _, pod := range pods {
		r.guard("triage", func() { subjects = append(subjects, r.triage(pod)...) })
	}
	return subjects
}

// triage picks out what is wrong with a pod. A sound pod has no subjects.
func (r *run) triage(pod *corev1.Pod) []*subject {
	if pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodSucceeded || r.setAsideManifest(pod) {
		return nil
	}
	// A lost node's pods keep their last status, and a read of their logs hangs,
	// so the node comes before anything else. The owners are asked for now to save a round.
	node := r.nodeOf(pod)
	r.owners(pod)
	switch {
	case node.pending:
		return nil
	case pod.DeletionTimestamp != nil:
		return []*subject{podSubject(pod, deleting)}
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		return []*subject{podSubject(pod, rejected)}
	case !podstate.Terminal(pod) && (node.lost() || markedByNodeController(pod) && !node.node.Present()):
		return []*subject{podSubject(pod, stranded)}
	}
	subjects := r.triageContainers(pod)
	if len(subjects) == 0 {
		subjects = r.triageWholePod(pod)
	}
	if r.atOnce[podRef(pod)] && !slices.ContainsFunc(subjects, func(s *subject) bool { return !s.tentative }) {
		return r.triageAtOnce(pod, subjects)
	}
	return subjects
}

func (r *run) triageContainers(pod *corev1.Pod) []*subject {
	var broken, slow []*subject
	for _, c := range podstate.Containers(pod) {
		s := podSubject(pod, r.symptomOf(pod, c))
		s.container = &c
		switch s.symptom {
		case 0:
		case unready:
			// An init container may have long work to do, which a scan leaves it to.
			s.tentative = c.Role == report.InitContainer && r.now.Sub(c.Status.State.Running.StartedAt.Time) < silentTime
			slow = append(slow, s)
		default:
			broken = append(broken, s)
		}
	}
	// A container that waits for a broken neighbour has no fault of its own.
	if len(broken) > 0 {
		return broken
	}
	return slow
}

func (r *run) symptomOf(pod *corev1.Pod, c podstate.Container) symptom {
	reason, _ := c.Waiting()
	done := c.Status.State.Terminated
	switch {
	case podstate.Terminal(pod):
		// A sidecar is stopped by a signal when the pod's work is over.
		if done != nil && failed(done) && c.Role != report.Sidecar {
			return crashing
		}
	case reason == "RunContainerError", reason == "PostStartHookError":
		return crashing
	case !slices.Contains(ordinaryWaits, reason):
		return unstartable
	case c.Looping(r.now) && !r.mayHaveRecovered(pod, c):
		if !sweptAlong(pod, c) {
			return crashing
		}
	// A file does not show what came of a first crash.
	case done != nil && failed(done) && (c.StaysDown() || r.clockLags()):
		return crashing
	// The kubelet would have restarted it by now.
	case done != nil && !c.Finished() && (failed(done) || !partial(pod)) && r.now.Sub(done.FinishedAt.Time) > silentTime:
		return crashing
	case c.Status.State.Running != nil && !c.Status.Ready && (r.mayBeOlder(pod) || r.now.After(readyBy(pod, c))):
		return unready
	}
	return 0
}

func failed(run *corev1.ContainerStateTerminated) bool {
	return run.ExitCode != 0 || run.Reason == "OOMKilled" || run.Reason == "Error"
}

// readyBy is when a running container has had time enough to get ready.
func readyBy(pod *corev1.Pod, c podstate.Container) time.Time {
	var allowed time.Duration
	if c.ReadinessProbe != nil {
		allowed = seconds(c.ReadinessProbe.InitialDelaySeconds)
	}
	if c.StartupProbe != nil && (c.Status.Started == nil || !*c.Status.Started) {
		_, allowed = probeBudget(c.StartupProbe)
	}
	from := c.Status.State.Running.StartedAt.Time
	if from.IsZero() {
		from = pod.CreationTimestamp.Time
	}
	// A moment's unreadiness in a long life is no fault.
	if ready := podstate.Condition(pod, corev1.ContainersReady); ready != nil && ready.LastTransitionTime.After(from.Add(allowed)) {
		return ready.LastTransitionTime.Add(readyTime)
	}
	return from.Add(allowed + readyTime)
}

func (r *run) triageWholePod(pod *corev1.Pod) []*subject {
	switch pod.Status.Phase {
	case corev1.PodFailed, corev1.PodUnknown:
		return []*subject{podSubject(pod, rejected)}
	case corev1.PodPending, corev1.PodRunning:
	default:
		return nil
	}
	if since, held := gatedSince(pod); held && r.now.Sub(since) > readyTime {
		return []*subject{podSubject(pod, gated)}
	}
	if !notStarted(pod) || heldByGate(pod) {
		return nil
	}
	s := podSubject(pod, stalled)
	waited := r.now.Sub(lastProgress(pod))
	complained := unschedulableCondition(pod) != nil || awaitsScheduler(pod) || r.lastEvent(pod, r.recentWarning) != nil
	s.tentative = !r.mayBeOlder(pod) && waited < silentTime && (!complained || waited < complaintTime)
	return []*subject{s}
}

// notStarted reports whether a pod has yet to get as far as one of its containers.
func notStarted(pod *corev1.Pod) bool {
	notCreated := func(c podstate.Container) bool {
		reason, _ := c.Waiting()
		return reason == "ContainerCreating"
	}
	return pod.Status.Phase == corev1.PodPending && len(podstate.RunningContainers(pod)) == 0 || slices.ContainsFunc(podstate.Containers(pod), notCreated)
}

// lastProgress is when a starting pod last got a step further.
func lastProgress(pod *corev1.Pod) time.Time {
	last := pod.CreationTimestamp.Time
	later := func(t time.Time) {
		if t.After(last) {
			last = t
		}
	}
	if pod.Status.StartTime != nil {
		later(pod.Status.StartTime.Time)
	}
	for _, c := range podstate.Containers(pod) {
		if run := c.LastRun(); run != nil {
			later(run.FinishedAt.Time)
		}
	}
	return last
}

// gatedSince reports whether some controller has yet to open a scheduling or readiness gate of the pod.
func gatedSince(pod *corev1.Pod) (since time.Time, held bool) {
	if heldByGate(pod) {
		return pod.CreationTimestamp.Time, true
	}
	if ready := podstate.Condition(pod, corev1.PodReady); ready != nil && ready.Reason == "ReadinessGatesNotReady" {
		return ready.LastTransitionTime.Time, true
	}
	return time.Time{}, false
}
