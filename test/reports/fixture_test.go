package reports

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/podcause/podcause/internal/evidence"
)

var (
	relativeTime = regexp.MustCompile(`ago\((-?\w+)\)`)
	eventLine    = regexp.MustCompile(`^(?:(\d\w+) )?(?:x(\d+) )?(\w+): (.+)$`)

	normalReasons = []string{"Killing", "Pulled", "Started", "SandboxChanged"}
	// containerReasons are those of the Events that the kubelet ties to one container.
	containerReasons = []string{"Killing", "Pulled", "Started", "Unhealthy", "Failed", "BackOff", "FailedPostStartHook"}
)

// builder turns the files of a fixture into a cluster.
type builder struct {
	*cluster
	t        *testing.T
	sketches map[string]*sketch
}

func newCluster(t *testing.T, files []txtar.File) *cluster {
	t.Helper()
	b := builder{t: t, sketches: map[string]*sketch{}, cluster: &cluster{
		objects: map[evidence.Type][]evidence.Object{}, logs: map[containerName]*evidence.Log{},
	}}
	namespaceGone := false
	for _, file := range files {
		kind, name, _ := strings.Cut(file.Name, " ")
		lines := strings.Split(strings.TrimSuffix(string(file.Data), "\n"), "\n")
		switch s := b.sketches[name]; {
		case kind == "objects":
			b.addObjects(file.Data)
		case file.Name == "no namespace":
			namespaceGone = true
		case kind == "pod":
			b.addPod(name, file.Data)
		case kind == "events" && s != nil:
			b.addEvents(s, lines)
		case kind == "log" && s != nil:
			b.addLog(s, lines)
		default:
			t.Fatalf("%q is of no known kind, or comes before its pod", file.Name)
		}
	}
	b.addObjects([]byte(surroundings))
	if namespaceGone {
		delete(b.objects, evidence.Namespaces.Type)
	}
	return b.cluster
}

func ago(d time.Duration) metav1.Time { return metav1.NewTime(now.Add(-d)) }

func (b builder) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		b.t.Fatal(err)
	}
	return d
}

func (b builder) decode(data []byte, into any) {
	data = relativeTime.ReplaceAllFunc(data, func(call []byte) []byte {
		age := b.duration(string(relativeTime.FindSubmatch(call)[1]))
		// A Lease insists on microseconds, and the other types allow them.
		return []byte(strconv.Quote(ago(age).Format(metav1.RFC3339Micro)))
	})
	if err := yaml.UnmarshalStrict(data, into); err != nil {
		b.t.Fatal(err)
	}
}

// add keeps an object, unless the fixture has already written one of that name.
func (b builder) add(t evidence.Type, o evidence.Object) {
	if r, builtIn := evidence.ResourceOf(t); r.Namespaced || !builtIn {
		o.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
	}
	o.GetObjectKind().SetGroupVersionKind(t.GVK())
	o.SetUID(uidOf(t, o.GetName()))
	if o.GetCreationTimestamp().Time.IsZero() {
		o.SetCreationTimestamp(ago(podAge))
	}
	same := func(other evidence.Object) bool {
		return other.GetName() == o.GetName() && other.GetNamespace() == o.GetNamespace()
	}
	if !slices.ContainsFunc(b.objects[t], same) {
		b.objects[t] = append(b.objects[t], o)
	}
}

func uidOf(t evidence.Type, name string) types.UID {
	return types.UID(strings.ToLower(t.Kind) + "-" + name)
}

func (b builder) addObjects(data []byte) {
	var items []json.RawMessage
	b.decode(data, &items)
	for _, item := range items {
		var t evidence.Type
		if err := json.Unmarshal(item, &t); err != nil {
			b.t.Fatal(err)
		}
		t.APIVersion = cmp.Or(t.APIVersion, "v1")
		o := evidence.NewObject(evidence.Query{Type: t})
		b.decode(item, o)
		b.add(t, o)
	}
}

func (b builder) addEvents(s *sketch, lines []string) {
	for i, line := range lines {
		m := eventLine.FindStringSubmatch(line)
		if m == nil {
			b.t.Fatalf("%q is not an Event", line)
		}
		count, _ := strconv.ParseInt(cmp.Or(m[2], "1"), 10, 32)
		e := &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: s.Metadata.Namespace, Name: fmt.Sprintf("%s.%d", s.Metadata.Name, i)},
			InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: s.Metadata.Namespace, Name: s.Metadata.Name, UID: uidOf(evidence.Pods.Type, s.Metadata.Name)},
			Type:           corev1.EventTypeWarning, Reason: m[3], Message: m[4], Count: int32(count),
			FirstTimestamp: ago(podAge), LastTimestamp: ago(b.duration(cmp.Or(m[1], sinceEnd.String()))),
		}
		if slices.Contains(normalReasons, e.Reason) {
			e.Type = corev1.EventTypeNormal
		}
		if slices.Contains(containerReasons, e.Reason) {
			e.InvolvedObject.FieldPath = "spec.containers{" + s.Container.Name + "}"
		}
		b.add(evidence.Events.Type, e)
	}
}

func (b builder) addLog(s *sketch, lines []string) {
	log := &evidence.Log{}
	for _, line := range lines {
		log.Lines = append(log.Lines, evidence.LogLine{At: ago(sinceEnd).Time, Text: line})
	}
	b.logs[containerName{s.Metadata.Name, s.Container.Name}] = log
}

// surroundings is the sound cluster that a fixture stands in.
const surroundings = `
- {kind: Namespace, metadata: {name: shop, labels: {kubernetes.io/metadata.name: shop}}}
- {kind: Node, metadata: {name: node-1}, status: {nodeInfo: {architecture: amd64}, conditions: [{type: Ready, status: "True"}]}}
- {kind: Node, metadata: {name: node-2}, status: {nodeInfo: {architecture: amd64}, conditions: [{type: Ready, status: "True"}]}}
- {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: node-1, namespace: kube-node-lease}, spec: {renewTime: ago(4s)}}
- {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: node-2, namespace: kube-node-lease}, spec: {renewTime: ago(4s)}}
- {kind: Service, metadata: {name: cluster-dns, namespace: kube-system}, spec: {clusterIP: 10.96.0.10, ports: [{port: 53, protocol: UDP}]}}
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {name: cluster-dns, namespace: kube-system, labels: {kubernetes.io/service-name: cluster-dns}}
  endpoints: [{addresses: [10.244.9.9]}]
`
