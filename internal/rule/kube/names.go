package kube

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/nearest"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

// KubectlName names an object on kubectl's command line.
func KubectlName(ref report.Ref) string {
	kind := strings.ToLower(ref.Kind)
	if strings.Contains(ref.APIGroup, ".") && !strings.HasSuffix(ref.APIGroup, ".k8s.io") {
		kind += "." + ref.APIGroup
	}
	return kind + "/" + ref.Name
}

// QualifiedName writes an object's name, with its namespace when that is not the subject's.
func QualifiedName(p *rule.Pass, namespace, name string) string {
	if namespace == "" || namespace == p.Ref.Namespace {
		return name
	}
	return namespace + "/" + name
}

// PodRef names a pod.
func PodRef(pod *corev1.Pod) report.Ref { return evidence.Pods.Ref(pod.Namespace, pod.Name) }

// ScanNamespace is the namespace that a scan covers. It is empty for all of them.
func ScanNamespace(p *rule.Pass) string {
	if p.Scope.AllNamespaces {
		return ""
	}
	return p.Scope.Namespace
}

// NearestName finds the object of a type that a wrong name was probably meant for.
func NearestName(p *rule.Pass, t evidence.Type, namespace, name string) (string, bool) {
	var names []string
	for _, o := range evidence.Seen(p.Index(t, namespace, evidence.Selector{})) {
		names = append(names, o.Name)
	}
	return nearest.Name(name, names)
}
