package kube

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

// ShownInPart is why a field is unknown when its object was cut short, or is a row of a table.
const ShownInPart = "the files show only part of the object"

// Partial reports whether a pod was rebuilt from a text that leaves fields out.
func Partial(pod *corev1.Pod) bool { return evidence.FormOf(pod) != evidence.Exact }

// FromTableRow reports whether a pod is known only from a row of a table: it has no spec, no exit codes and no times.
func FromTableRow(pod *corev1.Pod) bool {
	return pod != nil && evidence.FormOf(pod) == evidence.TableRow
}
