package objects

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
)

const (
	cutShort       = "it is cut short"
	elided         = "dots stand in place of some of it"
	commentedOut   = "a comment stands in place of some of it"
	duplicateField = "it has one field twice, so lines are missing between two objects"
)

// podBearingTypes are the types whose own state shows that pods are missing or cut off.
var podBearingTypes = []evidence.Type{
	evidence.Pods.Type, evidence.Nodes.Type, evidence.Deployments.Type, evidence.ReplicaSets.Type, evidence.StatefulSets.Type,
	evidence.DaemonSets.Type, evidence.Jobs.Type, evidence.ReplicationControllers.Type,
}

// MayHidePods reports whether the loss of an object of a type may hide a broken pod or workload.
func MayHidePods(t evidence.Type) bool { return slices.Contains(podBearingTypes, t) }

// decodePod also says what in the text is no part of a pod.
func decodePod(v value) (pod *corev1.Pod, damage string, err error) {
	pod = &corev1.Pod{}
	odd, err := strictjson.UnmarshalStrict(v.json, pod)
	if err == nil && len(odd) == 0 {
		return pod, "", nil
	}
	for _, one := range odd {
		field, ok := errors.AsType[strictjson.FieldError](one)
		if strings.HasPrefix(one.Error(), "duplicate") {
			damage = duplicateField
		} else if ok && !mayBeNew(field.FieldPath()) {
			damage = "a pod has no field " + field.FieldPath()[:min(len(field.FieldPath()), 80)]
		}
	}
	pod = &corev1.Pod{}
	return pod, damage, v.decode(pod)
}

var (
	fieldPath = regexp.MustCompile(`^[a-z][A-Za-z0-9]*(?:(?:\[\d+\])?\.[a-z][A-Za-z0-9]*)+$`)
	// misplaced tells a field that lost its indentation from a note that someone put beside the pod.
	misplaced = regexp.MustCompile(`(?i)status|state|deletion|finalizer|restart|ready|limits`)
	// frozenFields are the parts of a pod that gain no fields.
	frozenFields = regexp.MustCompile(`(?:^metadata|\.resources|\.state|\.lastState)\.\w+$`)
)

// mayBeNew tells a field of another Kubernetes version from a garbled one.
func mayBeNew(path string) bool {
	if !strings.Contains(path, ".") {
		return !misplaced.MatchString(path)
	}
	return path == "metadata.clusterName" || path == "metadata.initializers" || fieldPath.MatchString(path) && !frozenFields.MatchString(path)
}

var phases = []corev1.PodPhase{corev1.PodPending, corev1.PodRunning, corev1.PodSucceeded, corev1.PodFailed, corev1.PodUnknown}

// missingFrom says what a pod lacks of the fields that the API server and the kubelet always write.
func missingFrom(pod *corev1.Pod, last bool) string {
	status := &pod.Status
	reported := len(status.Conditions)+len(status.ContainerStatuses)+len(status.InitContainerStatuses) > 0
	served, running := pod.ResourceVersion != "" && status.HostIP != "", status.Phase == corev1.PodRunning
	switch {
	case pod.Name == "" && pod.GenerateName == "":
		return "it has no name"
	case len(pod.Spec.Containers) == 0:
		return "it has no containers"
	case status.Phase == "" && !reported && pod.UID == "":
		// It is a manifest.
		return ""
	case !slices.Contains(phases, status.Phase):
		return "its status has no phase, so it is cut short or garbled"
	case pod.DeletionGracePeriodSeconds != nil && pod.DeletionTimestamp == nil:
		return "it has a deletion's grace period, and no deletionTimestamp"
	case !statusesFit(pod.Spec.Containers, status.ContainerStatuses, running && (served || !podstate.Ready(pod))),
		!statusesFit(pod.Spec.InitContainers, status.InitContainerStatuses, running && served):
		return "its containers and their statuses do not match"
	// kubectl prints startTime last. Nothing else shows that YAML was cut after the phase.
	case last && served && status.StartTime == nil:
		return cutShort
	}
	return ""
}

// statusesFit reports whether each container has one status with a state. Unless they are due, a pod may have none.
func statusesFit(containers []corev1.Container, statuses []corev1.ContainerStatus, due bool) bool {
	if len(statuses) == 0 {
		return !due || len(containers) == 0
	}
	names := make(map[string]bool, len(statuses))
	for _, s := range statuses {
		names[s.Name] = s.Ready || s.State != corev1.ContainerState{}
	}
	return len(statuses) == len(containers) && !slices.ContainsFunc(containers, func(c corev1.Container) bool { return !names[c.Name] })
}

// fillSpec names the containers of a pod that was pasted without its spec.
func fillSpec(pod *corev1.Pod) {
	named := func(statuses []corev1.ContainerStatus) (containers []corev1.Container) {
		for _, s := range statuses {
			containers = append(containers, corev1.Container{Name: s.Name, Image: s.Image})
		}
		return containers
	}
	pod.Spec.InitContainers, pod.Spec.Containers = named(pod.Status.InitContainerStatuses), named(pod.Status.ContainerStatuses)
}

// wrapsPod reports whether an object of another type has a pod's status in it, as one whose kind is garbled does.
func wrapsPod(v value) bool {
	return bytes.Contains(v.json, []byte(`"containerStatuses":`)) || bytes.Contains(v.json, []byte(`"qosClass":`))
}
