package objects

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
)

const (
	cutShort       = "the text is cut short"
	elided         = "some lines were replaced with dots"
	commentedOut   = "some lines were replaced with a comment"
	duplicateField = "one field appears twice, so lines are missing between two objects"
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
		return "the pod has no name"
	case len(pod.Spec.Containers) == 0:
		return "the pod has no containers"
	case status.Phase == "" && !reported && pod.UID == "":
		// It is a manifest.
		return ""
	case !slices.Contains(phases, status.Phase):
		return "the pod's status has no phase, so the text is cut short or garbled"
	case pod.DeletionGracePeriodSeconds != nil && pod.DeletionTimestamp == nil:
		return "the pod has deletionGracePeriodSeconds but no deletionTimestamp"
	case !statusesFit(pod.Spec.Containers, status.ContainerStatuses, running && (served || !podstate.Ready(pod))),
		!statusesFit(pod.Spec.InitContainers, status.InitContainerStatuses, running && served):
		return "the pod's containers and their statuses do not match"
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

// resourceName matches the names that the API server accepts for a container.
var resourceName = regexp.MustCompile(`^(?:cpu|memory|ephemeral-storage|hugepages-[\w.]+|[\w.-]+/[\w.-]+)$`)

// garbledResource finds a key that is no resource. Decoding lets any through, since they are those of a map.
func garbledResource(pod *corev1.Pod) string {
	all := []*corev1.ResourceRequirements{pod.Spec.Resources}
	for _, c := range podstate.Containers(pod) {
		all = append(all, &c.Resources, c.Status.Resources)
	}
	for _, set := range all {
		if set == nil {
			continue
		}
		for _, list := range []corev1.ResourceList{set.Limits, set.Requests} {
			for name := range list {
				if name != corev1.ResourceCPU && name != corev1.ResourceMemory && !resourceName.MatchString(string(name)) {
					return "one of the pod's limits or requests has a garbled name"
				}
			}
		}
	}
	return ""
}

// sections are the keys of a pod, by itself or as an item of a list.
var sections = regexp.MustCompile(`(?m)^( *(?:- )?)(spec|status):`)

// endsEarly finds the cut in YAML that has its status first, by the fields that follow the containers in any spec from an API server.
func endsEarly(pod *corev1.Pod, v value) string {
	if !v.last || pod.UID == "" || pod.Status.Phase == "" {
		return ""
	}
	last, margin := "", len(v.yaml)
	for _, m := range sections.FindAllSubmatch(v.yaml, -1) {
		if len(m[1]) <= margin {
			last, margin = string(m[2]), len(m[1])
		}
	}
	if last != "spec" {
		return ""
	}
	spec := &pod.Spec
	unbacked := func(m corev1.VolumeMount) bool {
		return !slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name && v.VolumeSource != corev1.VolumeSource{} })
	}
	if spec.TerminationGracePeriodSeconds == nil || spec.SchedulerName == "" ||
		slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool { return slices.ContainsFunc(c.VolumeMounts, unbacked) }) {
		return cutShort
	}
	return ""
}

// wholeValue is a last line that is worth keeping: it cannot be the start of a longer one, or the pod is not read right without it.
var wholeValue = regexp.MustCompile(`^[ -]*(?:\w+: +(?:\d+[KMGT]i|true|false|".*"|'.*')|(?:reason|message|phase|exitCode|restartCount|name):.*|\S+:)$`)

// withoutLastValue reads YAML again without the line at which it may be cut, since 100 may be the start of 100Mi. It is nil if there is no need.
func withoutLastValue(v value) *corev1.Pod {
	text := bytes.TrimRight(v.yaml, " \n")
	end := bytes.LastIndexByte(text, '\n')
	if end < 0 || wholeValue.Match(text[end+1:]) {
		return nil
	}
	parse := parseYAML
	if isItem(bytes.TrimSpace(text)) {
		parse = parseItem
	}
	shorter := parse(text[:end+1], v.line)
	pod, _, err := decodePod(shorter)
	if shorter.err != nil || err != nil {
		return nil
	}
	return pod
}

// lostLimitInStatus allows for a resize, during which the spec may have a limit that is not yet in force.
func lostLimitInStatus(pod *corev1.Pod) bool {
	resizing := podstate.Condition(pod, corev1.PodResizePending) != nil || podstate.Condition(pod, corev1.PodResizeInProgress) != nil
	return !resizing && slices.ContainsFunc(podstate.Containers(pod), func(c podstate.Container) bool {
		return c.Status.Resources != nil && c.Status.Resources.Limits.Memory().IsZero() && !c.Resources.Limits.Memory().IsZero()
	})
}

// trimmedFrom says what the containers of a pod that may be broken lack of what the API server writes.
func trimmedFrom(pod *corev1.Pod, v value) string {
	if pod.Status.Phase == "" || !podstate.Suspect(pod, time.Time{}) {
		return ""
	}
	if podstate.LacksResourcesForQoS(pod) {
		return fmt.Sprintf("the pod's qosClass is %s, but the limits or requests for that class are missing", pod.Status.QOSClass)
	}
	if lostLimitInStatus(pod) {
		return "a container's status lacks the memory limit that its spec has"
	}
	type fields map[string]json.RawMessage
	var raw struct {
		Spec struct{ InitContainers, Containers []fields }
	}
	if json.Unmarshal(v.json, &raw) != nil {
		return ""
	}
	for _, c := range slices.Concat(raw.Spec.InitContainers, raw.Spec.Containers) {
		resources, has := c["resources"]
		if !has && (pod.ResourceVersion != "" || pod.Status.QOSClass != "") {
			return "a container has no resources field, which the API server always writes"
		}
		for _, field := range c {
			if string(field) == "null" || bytes.Contains(resources, []byte("null")) {
				return "a field of a container has no value"
			}
		}
	}
	return ""
}
