package diagnose

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
)

// clockLags reports whether "now" is only the newest moment that some files
// mention. They may have been made any time after it, so nothing in them can be
// called young.
func (r *run) clockLags() bool { return r.scope.Files != nil && !r.scope.Files.Exact }

// shownInPart is why a field is unknown when its object was cut short, or is a row of a table.
const shownInPart = "the files show only a part of it"

// mayBeOlder reports whether a pod that looks young has to be judged as an old one. A row
// of a table gives the pod's age outright, which is taken at its word for a named pod.
func (r *run) mayBeOlder(pod *corev1.Pod) bool {
	return r.clockLags() && (!tabled(pod) || !r.atOnce[podRef(pod)])
}

// partial reports whether a pod was rebuilt from a text that leaves fields out.
func partial(pod *corev1.Pod) bool { return evidence.FormOf(pod) != evidence.Exact }

// tabled reports whether a pod is known only from a row of a table: it has no spec, no exit codes and no times.
func tabled(pod *corev1.Pod) bool { return pod != nil && evidence.FormOf(pod) == evidence.Tabled }

// isManifest tells a pod that was never read from a cluster from one that is sound.
func (r *run) isManifest(pod *corev1.Pod) bool {
	return r.scope.Files != nil && !partial(pod) && pod.Status.Phase == "" && len(pod.Status.ContainerStatuses) == 0 && pod.DeletionTimestamp == nil
}

func (r *run) setAsideManifest(pod *corev1.Pod) bool {
	if !r.isManifest(pod) {
		return false
	}
	r.noteUnread("the state of pod "+pod.Name, "it is a manifest, with no status", r.kubectl("", pod.Namespace, "get", "pod", pod.Name, "-o", "yaml").Command)
	return true
}

// mayHaveRecovered reports whether a container's restarts look recent only
// because the clock stopped at the last of them.
func (r *run) mayHaveRecovered(pod *corev1.Pod, c podstate.Container) bool {
	if !r.clockLags() || !c.Status.Ready || c.Status.State.Running == nil {
		return false
	}
	if afterReboot(c) {
		return true
	}
	run := c.LastRun()
	if lasted, _ := podstate.Lifetime(run); lasted <= staleEvent || run.Reason == "OOMKilled" {
		return false
	}
	// Events expire within hours, so one about that run shows that it was not long ago.
	return r.lastEvent(pod, func(e *corev1.Event) bool {
		return concerns(e, pod, c.Name) && (e.Reason == "Killing" || e.Reason == "BackOff") && during(e, run)
	}) == nil
}

// afterReboot reports whether a Ready container's last run was lost with its node's runtime, or is long forgotten.
func afterReboot(c podstate.Container) bool {
	return c.Status.Ready && (c.LastRun() == nil || c.LastRun().Reason == "Unknown")
}
