package objects

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/yaml"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/describe"
)

// value is one object's text, or the reason why it has none.
type value struct {
	// yaml is the text that it was made from, if it is the last. That of an item has its dash.
	yaml []byte
	json []byte
	line int
	err  error
	// damage says why the text is not all of the object.
	damage string
	// last is set for YAML that the text ends with, and that may therefore be cut.
	last bool
}

func (v value) decode(into any) error {
	if v.err != nil {
		return v.err
	}
	err := json.Unmarshal(v.json, into)
	lineOf := func(offset int64) int {
		return v.line + bytes.Count(v.json[:min(max(int(offset)-1, 0), len(v.json))], []byte("\n"))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return errorAt(lineOf(syntax.Offset), "expected JSON as `kubectl get -o json` prints it: %v", syntax)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// This decoder accepts a number where a string belongs, as in a port that lost its quotes.
		if yaml.Unmarshal(v.json, into) == nil {
			return nil
		}
		return errorAt(lineOf(wrong.Offset), "expected %s for %s, and found %s", wrong.Type, cmp.Or(wrong.Field, "the object"), wrong.Value)
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok {
		if respelt := respellTimes(v.json); !bytes.Equal(respelt, v.json) {
			return value{json: respelt, line: v.line}.decode(into)
		}
	}
	if err != nil {
		return errorAt(v.line, "the object that starts here has a bad value: %.200v", err)
	}
	return nil
}

// looseTime is a whole string that is a time, as Python and YAML libraries write one again.
var looseTime = regexp.MustCompile(`"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d(?:\.\d+)?) ?(?:(Z)|([+-]\d\d):?(\d\d))"`)

func respellTimes(text []byte) []byte {
	return looseTime.ReplaceAllFunc(text, func(stamp []byte) []byte {
		return bytes.Replace(looseTime.ReplaceAll(stamp, []byte(`"${1}T$2$3$4:$5"`)), []byte("Z:"), []byte("Z"), 1)
	})
}

// present notes that a field is set, and keeps none of it.
type present bool

func (p *present) UnmarshalJSON(text []byte) error {
	*p = string(text) != "null"
	return nil
}

// header is what tells an object's type.
type header struct {
	evidence.Type
	Metadata struct {
		Name     present `json:"name"`
		Continue string  `json:"continue"`
	} `json:"metadata"`
	Spec struct {
		Containers present `json:"containers"`
	} `json:"spec"`
	Status struct {
		ContainerStatuses present `json:"containerStatuses"`
		QOSClass          present `json:"qosClass"`
		NodeInfo          present `json:"nodeInfo"`
	} `json:"status"`
	InvolvedObject present `json:"involvedObject"`
	// Object is set in what --output-watch-events prints.
	Object json.RawMessage `json:"object"`
	Change string          `json:"type"`
}

// header fails only on syntax: JSON that is not Kubernetes may use these names for anything.
func (v value) header() (h header, err error) {
	if v.err != nil {
		return h, v.err
	}
	if _, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(v.json, &h)); bad {
		return h, v.decode(&h)
	}
	return h, nil
}

func (h header) isList() bool { return strings.HasSuffix(h.Kind, "List") && !bool(h.Metadata.Name) }

// itemType is the type of a list's items. It is empty for kubectl's own List.
func (h header) itemType() evidence.Type {
	if kind := strings.TrimSuffix(h.Kind, "List"); h.isList() && kind != "" {
		return currentVersion(evidence.Type{APIVersion: h.APIVersion, Kind: kind})
	}
	return evidence.Type{}
}

// inferType recognises the types that come in long lists, which cannot wait for a kind at the list's end.
func (h header) inferType() evidence.Type {
	switch {
	case bool(h.Spec.Containers || h.Status.ContainerStatuses || h.Status.QOSClass):
		return evidence.Pods.Type
	case bool(h.InvolvedObject):
		return evidence.Events.Type
	case bool(h.Status.NodeInfo):
		return evidence.Nodes.Type
	}
	return evidence.Type{}
}

// value takes one JSON value or YAML document. Parent is the list that it is in,
// and own has the items that were cut out of it.
func (r *reader) value(v value, parent, own *list) error {
	h, err := v.header()
	switch {
	case err != nil:
		return err
	case own != nil && !bool(h.Metadata.Name):
		if wrapsPod(v) {
			r.skip(v, own)
		}
		return r.closeList(own, h)
	case h.isList():
		return r.inlineList(v, h)
	case h.Kind == "" && h.Change != "" && bytes.HasPrefix(h.Object, []byte("{")):
		return r.watched(value{json: h.Object, line: v.line}, h.Change, parent)
	}
	// An object by itself is read as the item of a list that nobody looks at.
	in := cmp.Or(parent, &list{})
	t := cmp.Or(in.Declared, h.inferType(), r.Hint)
	if h.Kind != "" {
		t = currentVersion(h.Type)
	}
	switch {
	case !bool(h.Metadata.Name) && t != evidence.Pods.Type && !bool(h.InvolvedObject):
	case t.Kind != "":
		return r.object(v, t, in)
	case parent != nil:
		return parent.wait(v)
	}
	r.skip(v, parent)
	return nil
}

func (r *reader) watched(v value, change string, parent *list) error {
	h, err := v.header()
	if err != nil || h.Object != nil {
		r.skip(v, parent)
		return err
	}
	if change == "DELETED" {
		r.sink.Limit(evidence.Limit{
			What: fmt.Sprintf("the current state of the %s at line %d of %s", h.Kind, v.line, r.Name),
			Why:  "the watch output shows that it was deleted, so its last state is used",
		})
	}
	return r.value(v, parent, nil)
}

func (r *reader) object(v value, t evidence.Type, parent *list) error {
	if t == evidence.Pods.Type {
		return r.pod(v, parent)
	}
	if _, known := evidence.ResourceOf(t); !known && (wrapsPod(v) || strings.HasPrefix(evidence.Pods.Kind, t.Kind)) {
		r.skip(v, parent)
		return nil
	}
	object, err := decodeAs(v, t)
	if err != nil {
		return err
	}
	if t == newEvents {
		t = evidence.Events.Type
	}
	if v.last && MayHidePods(t) && object.GetResourceVersion() != "" && !bytes.Contains(v.json, []byte(`"status":{`)) {
		v.damage = cutShort
	}
	// Rules trust every field of these types, so an incomplete one is left out.
	if v.damage != "" && t != evidence.Events.Type {
		r.sink.Limit(evidence.Limit{
			What: fmt.Sprintf("the %s at line %d of %s", t.Kind, v.line, r.Name), Why: v.damage, HidesPods: MayHidePods(t) || v.damage != cutShort,
		})
		parent.Partial = true
		return nil
	}
	if v.damage == duplicateField {
		r.skip(v, parent)
	}
	r.send(t, object, evidence.Exact, parent)
	return nil
}

func (r *reader) pod(v value, parent *list) error {
	pod, damage, err := decodePod(v)
	if err != nil {
		return err
	}
	damage = cmp.Or(v.damage, missingFrom(pod, v.last), endsEarly(pod, v), garbledResource(pod), damage)
	if v.last && damage != "" {
		pod = cmp.Or(withoutLastValue(v), pod)
	}
	pod.Name = cmp.Or(pod.Name, strings.TrimSuffix(pod.GenerateName, "-"), "unnamed")
	form := evidence.Exact
	if damage != "" {
		form = evidence.Abridged
		if len(pod.Spec.Containers) == 0 {
			fillSpec(pod)
		}
		r.sink.Limit(evidence.Limit{
			What: fmt.Sprintf("part of the pod at line %d of %s", v.line, r.Name), Why: damage, Command: "kubectl get pods -A -o yaml", HidesPods: true,
		})
		parent.Partial = true
	} else if why := trimmedFrom(pod, v); why != "" {
		evidence.MarkTrimmed(pod)
		r.sink.Limit(evidence.Limit{
			What: "part of the spec of pod " + pod.Name, Why: why, Command: describe.Kubectl(pod.Namespace, "get", "pod", pod.Name, "-o", "yaml"), Pod: pod.Name,
		})
	}
	r.send(evidence.Pods.Type, pod, form, parent)
	return nil
}

func (r *reader) send(t evidence.Type, object evidence.Object, form evidence.Form, parent *list) {
	if parent.Type.Kind == "" {
		parent.Type, parent.Namespace = t, object.GetNamespace()
	}
	parent.Mixed = parent.Mixed || parent.Type != t || parent.Namespace != object.GetNamespace()
	r.Objects++
	r.sink.Object(t, object, form)
}

var newEvents = evidence.Type{APIVersion: "events.k8s.io/v1", Kind: "Event"}

// stableTypes are the types whose beta versions have the same fields, as far as rules read them.
var stableTypes = []evidence.Type{
	evidence.Pods.Type, evidence.Events.Type, evidence.Nodes.Type, evidence.Services.Type, newEvents,
	evidence.Deployments.Type, evidence.ReplicaSets.Type, evidence.StatefulSets.Type, evidence.DaemonSets.Type,
	evidence.Jobs.Type, evidence.CronJobs.Type, evidence.PDBs.Type, evidence.EndpointSlices.Type, evidence.NetworkPolicies.Type,
}

// currentVersion gives the version that rules ask for in place of an older or a missing one.
func currentVersion(t evidence.Type) evidence.Type {
	for _, s := range stableTypes {
		if strings.EqualFold(s.Kind, t.Kind) && (t.APIVersion == "" || t.GVK().Group == "extensions" || t.GVK().Group == s.GVK().Group) {
			return s
		}
	}
	return t
}

func decodeAs(v value, t evidence.Type) (evidence.Object, error) {
	if t != newEvents {
		object := evidence.NewObject(evidence.Query{Verb: evidence.Get, Type: t})
		return object, v.decode(object)
	}
	var e eventsv1.Event
	err := v.decode(&e)
	core := &corev1.Event{
		ObjectMeta: e.ObjectMeta, InvolvedObject: e.Regarding, Related: e.Related, Type: e.Type, Reason: e.Reason, Message: e.Note,
		Action: e.Action, Source: e.DeprecatedSource, ReportingController: cmp.Or(e.ReportingController, e.DeprecatedSource.Component),
		ReportingInstance: e.ReportingInstance, EventTime: e.EventTime,
		FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp, Count: e.DeprecatedCount,
	}
	if e.Series != nil {
		core.Series = &corev1.EventSeries{Count: e.Series.Count, LastObservedTime: e.Series.LastObservedTime}
	}
	return core, err
}
