package gate

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
)

const (
	// unmountRetry is longer than the kubelet's longest pause between two tries at an unmount.
	unmountRetry = 3 * time.Minute
	// finalDelete is how soon after the containers' end the kubelet sends its own delete.
	finalDelete = 10 * time.Second
)

// kubeletFinished reports whether the kubelet itself has said that the containers
// and the sandbox are gone. It turns the phase terminal only then. The garbage
// collector does so too, and leaves the containers' states as they were.
func (r *review) kubeletFinished() bool {
	sandbox := podstate.Condition(r.pod, corev1.PodReadyToStartContainers)
	if !podstate.Terminal(r.pod) || len(podstate.RunningContainers(r.pod)) > 0 || sandbox != nil && sandbox.Status == corev1.ConditionTrue {
		return false
	}
	disruption := podstate.Condition(r.pod, corev1.DisruptionTarget)
	return podstate.HasStopped(r.pod) && (disruption == nil || disruption.Reason != "DeletionByPodGC")
}

// askKubelet passes when the live kubelet says that nothing of the pod runs.
func (r *review) askKubelet() Check {
	node := r.pod.Spec.NodeName
	if r.kubeletFinished() {
		return passed("the live kubelet on %s reported its containers and sandbox gone", node)
	}
	running := r.RunningPods(node)
	i := slices.IndexFunc(running.Value, func(pod *corev1.Pod) bool { return pod.UID == r.pod.UID })
	switch shown := podstate.RunningContainers(r.pod); {
	case i >= 0 && len(running.Value[i].Spec.Containers) > 0:
		return blocked(Failed, mendIt, "the runtime on %s still runs container %s", node, running.Value[i].Spec.Containers[0].Name)
	case i >= 0:
		return blocked(Failed, mendIt, "the runtime on %s still runs its sandbox", node)
	case running.Present():
		return passed("the runtime on %s runs nothing of it", node)
	case len(shown) > 0:
		return blocked(Failed, mendIt, "its live kubelet reports container %s as running", shown[0].Name)
	}
	return blocked(Unknown, lookThen, "its kubelet has not reported its end, and could not be asked (%s)", running.Why)
}

// networkTornDown fails while the sandbox's teardown does: a late clean-up can
// remove the network of the pod's replacement.
func (r *review) networkTornDown() Check {
	if r.kubeletFinished() {
		return passed("its sandbox is gone")
	}
	const repair = "Repair the node's network plugin or runtime; the kubelet then finishes by itself."
	events := r.Events(evidence.Pods.Type, r.pod.Namespace, r.pod.Name, r.pod.UID)
	if i := slices.IndexFunc(events.Value, func(e *corev1.Event) bool { return e.Reason == "FailedKillPod" }); i >= 0 {
		return blocked(Failed, repair, "its teardown fails: %s", phrase.Clip(events.Value[i].Message, 400))
	}
	if !podstate.Terminal(r.pod) && len(podstate.RunningContainers(r.pod)) == 0 {
		if podstate.HasStopped(r.pod) {
			return blocked(Failed, repair, "its containers have stopped, and the kubelet has not got its sandbox and devices released")
		}
		// Events expire and crowd each other out, so the lack of one proves nothing.
		return blocked(Unknown, repair, "it never started, and the kubelet has not reported its sandbox gone")
	}
	if !events.Present() {
		return blocked(Unknown, "Run this as a user who may list events.", "its Events could not be read (%s), so its teardown may be failing", events.Why)
	}
	return passed("no teardown is seen to fail")
}

// volumesByKubelet passes when the kubelet is known to have unmounted the pod's volumes.
func (r *review) volumesByKubelet() Check {
	mounted, shared := r.volumes()
	waiting := podstate.Grace(r.pod) > 0
	if len(mounted) == 0 && !waiting {
		return passed("it has no volume of its own to unmount")
	}
	log := r.KubeletLog(r.pod.Spec.NodeName)
	for _, line := range slices.Backward(log.Value.Lines) {
		_, failure, failed := strings.Cut(line.Text, "UnmountVolume.")
		if failed && strings.Contains(line.Text, string(r.pod.UID)) && (line.At.IsZero() || r.now.Sub(line.At) < unmountRetry) {
			what, _, _ := strings.Cut(failure, " (UniqueName")
			return blocked(Failed, mendIt, "the kubelet cannot unmount: %s", phrase.Clip(what, 200))
		}
	}
	// A grace period of zero is also what a force delete leaves, or the deletion of a
	// finished pod. The kubelet's own delete dates it to just after the containers' end.
	ended := r.endedAt()
	gap := r.pod.DeletionTimestamp.Sub(ended)
	own := r.kubeletFinished() && gap >= 0 && gap <= finalDelete && r.wasStopped()
	// A busy node's log may not reach back to the last try.
	since := log.Value.Since
	covered := !since.IsZero() && (since.Before(ended) || r.now.Sub(since) > unmountRetry)
	switch {
	case waiting:
		return blocked(Unknown, lookThen, "the kubelet has not sent its final delete, so its mounts may remain")
	case !log.Present() && log.Why != evidence.NoKubeletLog:
		return blocked(Unknown, lookThen, "the kubelet's log could not be read (%s), so %s may still be mounted", log.Why, phrase.List(mounted))
	case own:
		return passed("the final delete followed its end, and no unmount is seen to fail")
	case covered && !shared && r.kubeletFinished():
		return passed("the kubelet's log shows no failing unmount")
	}
	return blocked(Unknown, lookThen, "nothing shows that %s was unmounted", phrase.List(mounted))
}

// volumes names what the kubelet mounts for the pod, apart from its token, and
// says whether another pod could mount any of it too.
func (r *review) volumes() (names []string, shared bool) {
	for _, v := range r.pod.Spec.Volumes {
		if v.HostPath != nil || podstate.TokenVolume(v) {
			continue
		}
		names = append(names, "volume "+v.Name)
		shared = shared || v.Secret == nil && v.ConfigMap == nil && v.Projected == nil && v.DownwardAPI == nil && v.EmptyDir == nil
	}
	return names, shared
}

// endedAt is when the last of the pod's containers ended.
func (r *review) endedAt() time.Time {
	var ended time.Time
	for _, c := range podstate.Containers(r.pod) {
		if done := c.Status.State.Terminated; done != nil && done.FinishedAt.After(ended) {
			ended = done.FinishedAt.Time
		}
	}
	// A container that never started has no end of its own.
	if sandbox := podstate.Condition(r.pod, corev1.PodReadyToStartContainers); ended.IsZero() && sandbox != nil {
		return sandbox.LastTransitionTime.Time
	}
	return ended
}

// wasStopped reports whether the pod ended because it was deleted. One that
// finished by itself may have been deleted a moment later, with no kubelet's word.
func (r *review) wasStopped() bool {
	return r.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways || slices.ContainsFunc(podstate.Containers(r.pod), func(c podstate.Container) bool {
		done := c.Status.State.Terminated
		return done != nil && done.Reason != "OOMKilled" && podstate.Signalled(done)
	})
}
