package describe

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
)

// field is a "Key: value" row and the rows below it.
type field struct {
	row
	key, value string
	below      []row
}

// fields are those at one depth, in order.
type fields []field

// splitSections splits a description into its sections. A line at the margin that has
// no key belongs to the section above, as does everything after Events.
func splitSections(rows []row) fields {
	reindent(rows)
	return group(rows, func(_, last field, r row) bool {
		return r.indent == 0 && anyKey.MatchString(r.text) && last.key != "Events"
	})
}

// group makes a field of the first row that is not blank, and of each further one that
// starts a field after the first and the last so far. Other rows go below the last field.
func group(rows []row, starts func(first, last field, r row) bool) (out fields) {
	for _, r := range rows {
		switch last := len(out) - 1; {
		case r.text != "" && (last < 0 || starts(out[0], out[last], r)):
			key, value := cutKey(r.text)
			out = append(out, field{row: r, key: key, value: value})
		case last >= 0:
			out[last].below = append(out[last].below, r)
		}
	}
	return out
}

func cutKey(text string) (key, value string) {
	key, value, ok := strings.Cut(text, ":")
	if !ok {
		return "", text
	}
	return key, strings.TrimLeft(value, " ")
}

// children are the fields one level down, which is where the first row below is.
func (f field) children() fields {
	return group(f.below, func(first, _ field, r row) bool { return r.indent <= first.indent && r.indent > f.indent })
}

// items lists the value and the indented rows below it.
func (f field) items() []string {
	var out []string
	if value := valueOrEmpty(f.value); value != "" {
		out = append(out, value)
	}
	for _, r := range f.below {
		if r.indent > f.indent && valueOrEmpty(r.text) != "" {
			out = append(out, r.text)
		}
	}
	return out
}

// get returns the first field that has one of the keys, or else an empty one.
func (fs fields) get(keys ...string) field {
	for _, f := range fs {
		if slices.Contains(keys, f.key) {
			return f
		}
	}
	return field{}
}

func (fs fields) has(key string) bool { return fs.get(key).key != "" }

func (fs fields) text(keys ...string) string { return valueOrEmpty(fs.get(keys...).value) }

// valueOrEmpty turns kubectl's words for nothing into nothing.
func valueOrEmpty(value string) string {
	switch value {
	case "<none>", "<unset>", "<nil>", "<unknown>":
		return ""
	}
	return value
}

func (f field) expected(what string) error {
	return fmt.Errorf("line %d: expected %s after %q, and found %q", f.line, what, f.key+":", f.value[:min(len(f.value), 60)])
}

// number reads a field that decides a diagnosis, so that a garbled one is not taken for zero.
func (f field) number() (int32, error) {
	// People point at a line with an arrow or a comment after its value.
	word, _, _ := strings.Cut(f.value, " ")
	n, err := strconv.ParseInt(word, 10, 64)
	// Windows exit codes are printed as either signed or unsigned.
	if err != nil || n < -1<<31 || n >= 1<<32 {
		return 0, f.expected("a number")
	}
	return int32(n), nil //nolint:gosec // The range is checked, and the upper half is meant to wrap.
}

// Int32 reads digits that a pattern has matched. Too many give zero.
func Int32(digits string) int32 {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int32(n)
}

// date reads a time, or gives the zero time. Years that no cluster has seen are kept for ages.
func date(text string) metav1.Time {
	words := strings.Fields(text)
	at, err := time.Parse(time.RFC1123Z, strings.Join(words[:min(len(words), 6)], " "))
	if err != nil || at.Year() < 1969 {
		return metav1.Time{}
	}
	return metav1.NewTime(at.UTC())
}

// pairs reads labels and selectors, which are either one to a line or joined by commas.
func (f field) pairs() map[string]string {
	var out map[string]string
	for _, item := range f.items() {
		for pair := range strings.SplitSeq(item, ",") {
			if key, value, ok := strings.Cut(pair, "="); ok {
				if out == nil {
					out = map[string]string{}
				}
				out[key] = value
			}
		}
	}
	return out
}

// longestQuantity keeps out numbers that take long to parse.
const longestQuantity = 24

func quantity(text string) (resource.Quantity, bool) {
	text, _, _ = strings.Cut(text, " ")
	if i := strings.IndexAny(text, "eE"); len(text) > longestQuantity || i >= 0 && len(text)-i > 4 {
		return resource.Quantity{}, false
	}
	q, err := resource.ParseQuantity(text)
	return q, err == nil
}

func (f field) quantities() corev1.ResourceList {
	var out corev1.ResourceList
	for _, child := range f.children() {
		if q, ok := quantity(child.value); ok && child.key != "" {
			if out == nil {
				out = corev1.ResourceList{}
			}
			out[corev1.ResourceName(child.key)] = q
		}
	}
	return out
}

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
	evidence.Pods.Type, evidence.Services.Type, evidence.PVCs.Type, evidence.Volumes.Type, evidence.PDBs.Type,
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
