package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// staleEvent is the age past which a repeating Event has stopped repeating. A
// source that has used up its burst gets one Event every five minutes.
const staleEvent = 11 * time.Minute

// podEvents asks by the UID that the kubelet knows, since a static pod's Events do not carry its mirror's.
func (r *run) podEvents(pod *corev1.Pod) evidence.Fact[[]*corev1.Event] {
	return r.Events(evidence.Pods.Type, pod.Namespace, pod.Name, types.UID(podstate.NodeUID(pod)))
}

// lastEvent returns the pod's newest Event that passes a test, or nil. Events
// expire and are rate-limited, so nil proves nothing.
func (r *run) lastEvent(pod *corev1.Pod, test func(*corev1.Event) bool) *corev1.Event {
	return newest(r.podEvents(pod), test)
}

func newest(events evidence.Fact[[]*corev1.Event], test func(*corev1.Event) bool) *corev1.Event {
	var last *corev1.Event
	for _, e := range evidence.Seen(events) {
		if test(e) && (last == nil || !eventTime(e).Before(eventTime(last))) {
			last = e
		}
	}
	return last
}

func eventTime(e *corev1.Event) time.Time {
	switch {
	case e.Series != nil && !e.Series.LastObservedTime.IsZero():
		return e.Series.LastObservedTime.Time
	case !e.LastTimestamp.IsZero():
		return e.LastTimestamp.Time
	}
	return e.EventTime.Time
}

func (r *run) recentWarning(e *corev1.Event) bool {
	return e.Type == corev1.EventTypeWarning && r.now.Sub(eventTime(e)) < staleEvent
}

// saying tests for an Event with a reason, whose message holds some words.
func saying(reason, words string) func(*corev1.Event) bool {
	return func(e *corev1.Event) bool { return e.Reason == reason && strings.Contains(e.Message, words) }
}

// containerEvent returns the newest Event about one container that has a reason and holds some words.
func (p *Pass) containerEvent(container, reason, words string) *corev1.Event {
	return p.lastEvent(p.pod, func(e *corev1.Event) bool { return concerns(e, p.pod, container) && saying(reason, words)(e) })
}

func concerns(e *corev1.Event, pod *corev1.Pod, container string) bool {
	if path := e.InvolvedObject.FieldPath; path != "" {
		return strings.HasSuffix(path, "{"+container+"}")
	}
	return len(pod.Spec.Containers) == 1 && pod.Spec.Containers[0].Name == container || strings.Contains(e.Message, "ontainer "+container+" ")
}

func messageOf(e *corev1.Event) string {
	return strings.TrimPrefix(e.Message, "(combined from similar events): ")
}

func (p *Pass) quoteEvent(e *corev1.Event) report.Evidence {
	return p.here("event", "%s", messageOf(e))
}

var (
	sandboxReasons = []string{"FailedCreatePodSandBox", "NetworkNotReady", "FailedCreatePodContainer"}
	mountReasons   = []string{"FailedMount", "FailedAttachVolume", "FailedMapVolume"}
)

// lastStartFailure is the kubelet's latest complaint of what comes before a pod's
// containers. It mounts the volumes before it makes the sandbox, so a failure to make
// one is further on, while it lasts. The network and the cgroup are checked before either.
func (p *Pass) lastStartFailure() *corev1.Event {
	among := func(reasons []string) *corev1.Event {
		return p.lastEvent(p.pod, func(e *corev1.Event) bool { return slices.Contains(reasons, e.Reason) })
	}
	sandbox, mount := among(sandboxReasons), among(mountReasons)
	if made := podstate.Condition(p.pod, corev1.PodReadyToStartContainers); made != nil && made.Status == corev1.ConditionTrue {
		return nil
	}
	if sandbox != nil && mount != nil && eventTime(mount).After(eventTime(sandbox)) && (sandbox.Reason != "FailedCreatePodSandBox" || !p.recentWarning(sandbox)) {
		sandbox = nil
	}
	// Once an image is being pulled, both are done.
	pull := among([]string{"Pulling", "Pulled"})
	if last := cmp.Or(sandbox, mount); last != nil && (pull == nil || eventTime(last).After(eventTime(pull))) {
		return last
	}
	return nil
}
