package files

import (
	"bytes"
	"slices"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/describe"
	"github.com/podcause/podcause/internal/source/finds"
	"github.com/podcause/podcause/internal/source/objects"
	"github.com/podcause/podcause/internal/source/saved"
)

const (
	maxKubeletLines = 5000
	maxKubeletBytes = 32 << 20
	maxLimits       = 50
	// maxValueBytes is past the length at which a snapshot cuts a ConfigMap's value, and marks it as cut.
	maxValueBytes = 80 << 10
)

// store is the finds.Sink that keeps what rules may ask for.
type store struct {
	// file is the one being read.
	file string
	// finds counts all that readers have given, other than limits and times.
	finds int
	// doubts counts the parts that were not understood.
	doubts int

	pods     pods
	events   events
	logs     logs
	others   map[evidence.Type]map[types.NamespacedName]evidence.Object
	whole    map[evidence.Type]map[string]bool
	kubelets map[string][]string
	captures []saved.Capture
	limits   []evidence.Limit
	// doubted has the open doubts by the name of their pod.
	doubted map[string][]doubt
	clock   clock
	// dropped has the types of which some objects had no room.
	dropped                  map[evidence.Type]bool
	otherBytes, kubeletBytes int
}

func newStore() *store {
	return &store{
		pods:     pods{byName: map[types.NamespacedName]heldPod{}, cluster: unique.Make("")},
		events:   events{about: map[subject][]heldEvent{}},
		logs:     logs{byOwner: map[finds.LogOf]evidence.Log{}},
		others:   map[evidence.Type]map[types.NamespacedName]evidence.Object{},
		whole:    map[evidence.Type]map[string]bool{},
		doubted:  map[string][]doubt{},
		kubelets: map[string][]string{},
		dropped:  map[evidence.Type]bool{},
	}
}

func keyOf(o metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
}

// richness orders the forms of one object.
func richness(o evidence.Object) int8 {
	pod, isPod := o.(*corev1.Pod)
	switch evidence.FormOf(o) {
	case evidence.Described:
		return 3
	case evidence.Abridged:
		if isPod && len(pod.Status.ContainerStatuses)+len(pod.Status.InitContainerStatuses) == 0 && pod.DeletionTimestamp == nil {
			return 0
		}
		return 2
	case evidence.Tabled:
		return 1
	}
	if isPod && pod.Status.Phase == "" && pod.UID == "" {
		return 0
	}
	return 4
}

func (s *store) Object(t evidence.Type, object evidence.Object, form evidence.Form) {
	if s.finds++; form == evidence.Abridged {
		s.doubts++
	}
	form.Mark(object)
	s.clock.read(object, s.file)
	lighten(object)
	switch object := object.(type) {
	case *corev1.Pod:
		s.settleDoubts(keyOf(object))
		if became := s.pods.add(object); became != kept {
			s.noteOutcome(keyOf(object), became)
		}
	case *corev1.Event:
		if !s.events.add(object) {
			s.drop(t, false)
		}
	default:
		if _, held := s.others[t][keyOf(object)]; !held {
			s.otherBytes += overhead(object)
		}
		if s.otherBytes > maxOtherBytes {
			s.drop(t, objects.BearsOnPods(t))
		} else {
			s.addOther(t, object)
		}
	}
}

func (s *store) noteOutcome(pod types.NamespacedName, became outcome) {
	limit := evidence.Limit{Command: describe.Kubectl(pod.Namespace, "get", "pod", pod.Name, "-o", "yaml"), Pod: pod.Name, HidesPods: true}
	switch became {
	case noRoom:
		s.drop(evidence.Pods.Type, true)
		return
	case disagrees:
		limit.What, limit.Why = "the present state of pod "+pod.Name, "the files show it healthy, and further on they show less of it and that it is not"
	case hidesNamesake:
		limit.What = "another pod named " + pod.Name + ", which may be broken"
		limit.Why = "the files have that name from two clusters, or for two pods, and only one is examined; give each by itself"
	}
	s.Limit(limit)
}

func (s *store) Cluster(name string) { s.pods.cluster = unique.Make(name) }

func (s *store) addOther(t evidence.Type, object evidence.Object) {
	if s.others[t] == nil {
		s.others[t] = map[types.NamespacedName]evidence.Object{}
	}
	if held, ok := s.others[t][keyOf(object)]; !ok || richness(object) >= richness(held) {
		s.others[t][keyOf(object)] = object
	}
}

// lighten drops at once the bulk that a snapshot would drop later.
func lighten(object evidence.Object) {
	object.SetManagedFields(slices.DeleteFunc(object.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool {
		return e.FieldsV1 == nil || !bytes.Contains(e.FieldsV1.GetRawBytes(), []byte(`"f:finalizers"`))
	}))
	delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	switch object := object.(type) {
	case *corev1.Node:
		object.Status.Images = nil
	case *corev1.Secret:
		for key := range object.Data {
			object.Data[key] = nil
		}
	case *corev1.ConfigMap:
		for key := range object.BinaryData {
			object.BinaryData[key] = nil
		}
		for key, value := range object.Data {
			if len(value) > maxValueBytes {
				object.Data[key] = strings.Clone(value[:maxValueBytes])
			}
		}
	}
}

func (s *store) Whole(t evidence.Type, namespace string) {
	if s.dropped[t] {
		return
	}
	if s.whole[t] == nil {
		s.whole[t] = map[string]bool{}
	}
	s.whole[t][namespace] = true
}

func (s *store) isWhole(t evidence.Type, namespace string) bool {
	return s.whole[t][""] || s.whole[t][namespace]
}

func (s *store) Log(of finds.LogOf, lines []evidence.LogLine) {
	s.finds++
	if !s.logs.add(of, lines, &s.pods) {
		s.Limit(evidence.Limit{What: "some logs", Why: "too many came before their pods; unpack the archive, and give the folder"})
	}
}

func (s *store) KubeletLog(node string, lines []string) {
	s.finds++
	all, known := s.kubelets[node]
	if !known && s.kubeletBytes > maxKubeletBytes {
		s.Limit(evidence.Limit{What: "the logs of some kubelets", Why: "there are more than are kept; give one node's at a time"})
		return
	}
	for _, line := range lines[max(0, len(lines)-maxKubeletLines):] {
		all, s.kubeletBytes = append(all, strings.Clone(line)), s.kubeletBytes+len(line)+entryBytes
	}
	old := max(0, len(all)-maxKubeletLines)
	for _, line := range all[:old] {
		s.kubeletBytes -= len(line) + entryBytes
	}
	clear(all[:old])
	s.kubelets[node] = all[old:]
}

func (s *store) Capture(text string) {
	s.finds++
	if len(s.captures) == maxCaptures {
		s.Limit(evidence.Limit{What: "some node captures", Why: "there are more than are kept"})
		return
	}
	s.captures = append(s.captures, saved.Capture{File: s.file, Text: text})
	// A capture that does not parse is refused when it is matched to a node.
	if parsed, err := capture.Parse(text); err == nil {
		s.clock.observe(parsed.Taken, "the time of the node capture "+s.file)
	}
}

func (s *store) Time(at time.Time, how string) { s.clock.observe(at, how) }

func (s *store) Limit(limit evidence.Limit) {
	if limit.HidesPods && limit.Pod == "" {
		s.doubts++
	}
	// What may hide a pod has room of its own, so that it is named.
	if len(s.limits) >= 2*maxLimits || len(s.limits) >= maxLimits && !limit.HidesPods {
		limit = evidence.Limit{What: "further parts of the files", Why: "too many to list", HidesPods: limit.HidesPods}
	}
	if !slices.Contains(s.limits, limit) {
		s.limits = append(s.limits, limit)
	}
}
