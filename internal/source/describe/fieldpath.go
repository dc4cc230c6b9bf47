package describe

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

var (
	namedContainer = regexp.MustCompile(`[Cc]ontainer:? "?([a-z0-9-]+)`)
	namedImage     = regexp.MustCompile(`[Ii]mage "([^"]+)"`)
	namedProbe     = regexp.MustCompile(`^(Liveness|Readiness|Startup) probe`)
	// containerReasons are those of the kubelet's Events that are about one container.
	containerReasons = []string{
		"Pulling", "Pulled", "Created", "Started", "Failed", "BackOff", "Killing", "Unhealthy", "ProbeWarning",
		"InspectFailed", "ErrImageNeverPull", "FailedPostStartHook", "FailedPreStopHook",
	}
)

// containerHint is something that a message can name: a container, an image or a kind of probe.
type containerHint struct {
	pattern *regexp.Regexp
	word    string
}

// setFieldPaths gives each Event the field path that describe leaves out, where only one container fits.
func setFieldPaths(events []*corev1.Event, pod *corev1.Pod) {
	paths := map[containerHint][]string{}
	index := func(list string, containers []corev1.Container) {
		for _, c := range containers {
			hints := []containerHint{{}, {namedContainer, c.Name}, {namedImage, c.Image}}
			for kind, probe := range map[string]*corev1.Probe{"Liveness": c.LivenessProbe, "Readiness": c.ReadinessProbe, "Startup": c.StartupProbe} {
				if probe != nil {
					hints = append(hints, containerHint{namedProbe, kind})
				}
			}
			for _, k := range hints {
				paths[k] = append(paths[k], "spec."+list+"{"+c.Name+"}")
			}
		}
	}
	index("initContainers", pod.Spec.InitContainers)
	index("containers", pod.Spec.Containers)
	for _, c := range pod.Spec.EphemeralContainers {
		index("ephemeralContainers", []corev1.Container{corev1.Container(c.EphemeralContainerCommon)})
	}
	for _, e := range events {
		if e.InvolvedObject.FieldPath == "" && slices.Contains(containerReasons, e.Reason) {
			e.InvolvedObject.FieldPath = pathOf(e.Message, paths)
		}
	}
}

func pathOf(message string, paths map[containerHint][]string) string {
	// A probe's output can name anything, so the kind of probe comes first.
	for _, pattern := range []*regexp.Regexp{namedProbe, namedContainer, namedImage} {
		if m := pattern.FindStringSubmatch(message); m != nil {
			if fits := paths[containerHint{pattern, m[1]}]; len(fits) == 1 {
				return fits[0]
			} else if len(fits) > 1 {
				return ""
			}
		}
	}
	if all := paths[containerHint{}]; len(all) == 1 {
		return all[0]
	}
	return ""
}
