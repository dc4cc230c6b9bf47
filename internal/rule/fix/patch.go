package fix

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/redact"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// Fields is part of a strategic merge patch. The API's own types would write out
// their required fields as empty, and so erase them.
type Fields map[string]any

// podTemplate finds the workload whose pod template made the subject, where that can be edited.
func podTemplate(p *rule.Pass) (top kube.Owner, spec *corev1.PodSpec, ok bool) {
	chain := kube.Owners(p, p.Pod)
	if len(chain) == 0 {
		return kube.Owner{}, nil, false
	}
	top = chain[len(chain)-1]
	switch w := top.Object.Or(nil).(type) {
	case *batchv1.Job:
		return top, nil, false
	case *batchv1.CronJob:
		return top, &w.Spec.JobTemplate.Spec.Template.Spec, true
	}
	s, ok := kube.SpecOf(top.Object.Or(nil))
	if !ok {
		return top, nil, false
	}
	return top, &s.Template.Spec, true
}

// PatchContainer is a step that changes the subject's container in its workload.
func PatchContainer(p *rule.Pass, text string, change Fields) report.Step {
	return PatchPod(p, text, containerChange(p, change))
}

func containerChange(p *rule.Pass, change Fields) Fields {
	change["name"] = p.Container.Name
	if p.Container.Role != "" {
		return Fields{"initContainers": []Fields{change}}
	}
	return Fields{"containers": []Fields{change}}
}

// PatchPod is a step that changes the pod's spec in its workload. It has no
// command for a bare pod or a Job, whose spec cannot be changed, nor for a
// container that a webhook injected.
func PatchPod(p *rule.Pass, text string, change Fields) report.Step {
	top, spec, ok := podTemplate(p)
	if !ok || p.Container != nil && !slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), func(c corev1.Container) bool { return c.Name == p.Container.Name }) {
		return Text("%s.", text)
	}
	patch := Fields{"spec": Fields{"template": Fields{"spec": change}}}
	if top.Kind == "CronJob" {
		patch = Fields{"spec": Fields{"jobTemplate": patch}}
	}
	s := Patch(p, text, top.Ref, top.Object.Or(nil), patch)
	if s.Command != "" {
		s.Command += ReplacePodSuffix(p, top)
	}
	return s
}

// ReplacePodSuffix ends a command for a workload that does not replace a broken pod by itself.
func ReplacePodSuffix(p *rule.Pass, top kube.Owner) string {
	if top.Kind == "Deployment" || top.Kind == "DaemonSet" || top.Kind == "CronJob" {
		return ""
	}
	return " && " + Kubectl(p, "", p.Pod.Namespace, "delete", "pod", p.Pod.Name).Command
}

// Patch is a step that sends a strategic merge patch to an object.
func Patch(p *rule.Pass, text string, ref report.Ref, object evidence.Object, patch Fields) report.Step {
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	// A masked value must never be written back.
	if encoder.Encode(patch) != nil || strings.Contains(data.String(), redact.Mask) {
		return Text("%s.", text)
	}
	s := Kubectl(p, text+":", ref.Namespace, "patch", kube.KubectlName(ref), "-p", strings.TrimSpace(data.String()))
	return WithWarning(s, OverwriteWarning(object))
}

// OverwriteWarning warns of a tool that owns an object and will put its own version back.
func OverwriteWarning(object evidence.Object) string {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	application, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"]+labels["argocd.argoproj.io/instance"], ":")
	switch flux := cmp.Or(labels["helm.toolkit.fluxcd.io/name"], labels["kustomize.toolkit.fluxcd.io/name"]); {
	case flux != "":
		return "Flux (" + flux + ") will undo this change. Make the change in its source too."
	case application != "":
		return "Argo CD (" + application + ") will undo this change. Make the change in its source too."
	case annotations["meta.helm.sh/release-name"] != "":
		return "Helm (" + annotations["meta.helm.sh/release-name"] + ") will undo this change at the next upgrade. Change the release's values too."
	case strings.EqualFold(labels["app.kubernetes.io/managed-by"], "Helm"):
		return "Helm will undo this change at the next upgrade. Change the release's values too."
	}
	return ""
}
