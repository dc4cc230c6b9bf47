package objects

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/podstate"
)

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
					return "one of its limits or requests has a garbled name"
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
		return fmt.Sprintf("its qosClass is %s, which needs limits or requests that it lacks", pod.Status.QOSClass)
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
				return "a field of a container has lost its value"
			}
		}
	}
	return ""
}
