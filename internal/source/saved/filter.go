package saved

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podcause/podcause/internal/evidence"
)

// filter is what must still be tested to turn a wider list into a narrower one.
type filter struct {
	namespace string
	labels    labels.Selector
	fields    fields.Selector
}

// filterBetween returns the filter from wide to narrow, if wide is sure to hold all
// that narrow asks for: each of its conditions must be one of narrow's.
func filterBetween(wide, narrow evidence.Query) (filter, bool) {
	if wide.Namespace != "" && wide.Namespace != narrow.Namespace {
		return filter{}, false
	}
	f := filter{namespace: narrow.Namespace, fields: fields.Everything()}
	var err error
	if f.labels, err = labels.Parse(narrow.Labels); err != nil {
		return filter{}, false
	}
	wanted, _ := f.labels.Requirements()
	applied, err := labels.ParseToRequirements(wide.Labels)
	if err != nil || slices.ContainsFunc(applied, func(r labels.Requirement) bool { return !slices.ContainsFunc(wanted, r.Equal) }) {
		return filter{}, false
	}
	if wide.Fields == narrow.Fields {
		return f, true
	}
	f.fields, err = fields.ParseSelector(narrow.Fields)
	return f, err == nil && wide.Fields == ""
}

// matches tests an object. The answer is not known for a field that is not held.
func (f filter) matches(o evidence.Object) (matches, known bool) {
	if f.namespace != "" && o.GetNamespace() != "" && o.GetNamespace() != f.namespace || !f.labels.Matches(labels.Set(o.GetLabels())) {
		return false, true
	}
	if f.fields.Empty() {
		return true, true
	}
	held := fieldsOf(o)
	for _, r := range f.fields.Requirements() {
		if !held.Has(r.Field) {
			return false, false
		}
	}
	return f.fields.Matches(held), true
}

func fieldsOf(o evidence.Object) fields.Set {
	set := fields.Set{"metadata.name": o.GetName(), "metadata.namespace": o.GetNamespace()}
	if node, ok := o.(*corev1.Node); ok {
		set["spec.unschedulable"] = strconv.FormatBool(node.Spec.Unschedulable)
	}
	if pod, ok := o.(*corev1.Pod); ok {
		set["spec.nodeName"] = pod.Spec.NodeName
		set["spec.serviceAccountName"] = pod.Spec.ServiceAccountName
		set["status.phase"] = string(pod.Status.Phase)
		set["status.podIP"] = pod.Status.PodIP
	}
	return set
}

// Filter returns a test for the objects that a list asks for. The result of the
// test is not known for a selector that cannot be applied.
func Filter(q evidence.Query) func(evidence.Object) (matches, known bool) {
	f, ok := filterBetween(evidence.Query{}, q)
	if !ok {
		return func(evidence.Object) (bool, bool) { return false, false }
	}
	return f.matches
}
