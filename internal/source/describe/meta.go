package describe

import (
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
)

func readMeta(top fields) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Name:              top.text("Name"),
		Namespace:         top.text("Namespace"),
		Labels:            top.get("Labels").pairs(),
		CreationTimestamp: date(top.text("CreationTimestamp")),
	}
	if kind, name, ok := strings.Cut(top.text("Controlled By", "Controllers"), "/"); ok {
		meta.OwnerReferences = []metav1.OwnerReference{{APIVersion: TypeOf(kind).APIVersion, Kind: kind, Name: name, Controller: new(true)}}
	}
	readAnnotations(top.get("Annotations"), &meta)
	return meta
}

// annotationStart has the = of older kubectl.
var annotationStart = regexp.MustCompile(`^([\w./-]+)(?:: +|:$|=)(.*)$`)

// longestAnnotation is the width at which kubectl cuts a line of an annotation.
const longestAnnotation = 140

// readAnnotations leaves out a value that kubectl has cut short. A long value starts on the line below its key, further in.
func readAnnotations(f field, meta *metav1.ObjectMeta) {
	values := map[string][]string{}
	column := f.indent + len(f.text) - len(f.value)
	key, open := "", false
	for i, r := range append([]row{{indent: column, text: f.value}}, f.below...) {
		if i == 1 && !open {
			column = r.indent
		}
		if m := annotationStart.FindStringSubmatch(r.text); m != nil && (!open || r.indent <= column && r.indent > 0) {
			key, open = m[1], m[2] == ""
			if values[key] = nil; !open {
				values[key] = []string{m[2]}
			}
		} else if open {
			values[key] = append(values[key], r.textFrom(column+2))
		}
	}
	for key, lines := range values {
		value := strings.TrimRight(strings.Join(lines, "\n"), " \n")
		if cut := strings.Contains(value+"\n", "...\n") && len(key)+len(value) >= longestAnnotation-2; !cut {
			metav1.SetMetaDataAnnotation(meta, key, value)
		}
	}
}

// builtIn are the types whose API version follows from their kind.
var builtIn = []evidence.Type{
	evidence.ReplicaSets.Type, evidence.StatefulSets.Type, evidence.DaemonSets.Type, evidence.Deployments.Type,
	evidence.Jobs.Type, evidence.CronJobs.Type, evidence.ReplicationControllers.Type, evidence.Nodes.Type,
	evidence.Pods.Type, evidence.Services.Type, evidence.Claims.Type, evidence.Volumes.Type, evidence.Budgets.Type,
}

// TypeOf completes a kind that is spelt in any case. An unfamiliar one has no API version.
func TypeOf(kind string) evidence.Type {
	for _, t := range builtIn {
		if strings.EqualFold(t.Kind, kind) {
			return t
		}
	}
	return evidence.Type{Kind: kind}
}
