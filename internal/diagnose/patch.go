package diagnose

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/redact"
	"github.com/podcause/podcause/report"
)

// tree is part of a strategic merge patch. The API's own types would write out
// their required fields as empty, and so erase them.
type tree map[string]any

// template finds the workload whose pod template made the subject, where that can be edited.
func (p *Pass) template() (top owner, spec *corev1.PodSpec, ok bool) {
	chain := p.owners(p.pod)
	if len(chain) == 0 {
		return owner{}, nil, false
	}
	top = chain[len(chain)-1]
	switch w := top.object.Or(nil).(type) {
	case *batchv1.Job:
		return top, nil, false
	case *batchv1.CronJob:
		return top, &w.Spec.JobTemplate.Spec.Template.Spec, true
	}
	s, ok := shapeOf(top.object.Or(nil))
	if !ok {
		return top, nil, false
	}
	return top, &s.template.Spec, true
}

// patchContainer is a step that changes the subject's container in its workload.
func (p *Pass) patchContainer(text string, change tree) report.Step {
	return p.patchPod(text, p.containerChange(change))
}

func (p *Pass) containerChange(change tree) tree {
	change["name"] = p.container.Name
	if p.container.Role != "" {
		return tree{"initContainers": []tree{change}}
	}
	return tree{"containers": []tree{change}}
}

// patchPod is a step that changes the pod's spec in its workload. It has no
// command for a bare pod or a Job, whose spec cannot be changed, nor for a
// container that a webhook injected.
func (p *Pass) patchPod(text string, change tree) report.Step {
	top, spec, ok := p.template()
	if !ok || p.container != nil && !slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), func(c corev1.Container) bool { return c.Name == p.container.Name }) {
		return step("%s.", text)
	}
	patch := tree{"spec": tree{"template": tree{"spec": change}}}
	if top.Kind == "CronJob" {
		patch = tree{"spec": tree{"jobTemplate": patch}}
	}
	s := p.patch(text, top.ref, top.object.Or(nil), patch)
	if s.Command != "" {
		s.Command += p.replacePod(top)
	}
	return s
}

// replacePod ends a command for a workload that does not replace a broken pod by itself.
func (p *Pass) replacePod(top owner) string {
	if top.Kind == "Deployment" || top.Kind == "DaemonSet" || top.Kind == "CronJob" {
		return ""
	}
	return " && " + p.kubectl("", p.pod.Namespace, "delete", "pod", p.pod.Name).Command
}

func (r *run) patch(text string, ref report.Ref, object evidence.Object, patch tree) report.Step {
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	// A masked value must never be written back.
	if encoder.Encode(patch) != nil || strings.Contains(data.String(), redact.Mask) {
		return step("%s.", text)
	}
	s := r.kubectl(text+":", ref.Namespace, "patch", argument(ref), "-p", strings.TrimSpace(data.String()))
	return warn(s, wouldUndo(object))
}

// wouldUndo warns of a tool that owns an object and will put its own version back.
func wouldUndo(object evidence.Object) string {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	application, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"]+labels["argocd.argoproj.io/instance"], ":")
	switch flux := cmp.Or(labels["helm.toolkit.fluxcd.io/name"], labels["kustomize.toolkit.fluxcd.io/name"]); {
	case flux != "":
		return "Flux (" + flux + ") will undo this; change its source too."
	case application != "":
		return "Argo CD (" + application + ") will undo this; change its source too."
	case annotations["meta.helm.sh/release-name"] != "":
		return "Helm (" + annotations["meta.helm.sh/release-name"] + ") will undo this at its next upgrade; change its values too."
	case strings.EqualFold(labels["app.kubernetes.io/managed-by"], "Helm"):
		return "Helm will undo this at its next upgrade; change its values too."
	}
	return ""
}

func yamlList(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = fmt.Sprintf("%q", word)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
