package reports

import (
	"cmp"
	"crypto/sha256"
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
	eventLine    = regexp.MustCompile(`^(?:(\d\w+) )?(?:x(\d+) )?(?:\{(\S+)\} )?(\w+): (.+)$`)
	containerID  = regexp.MustCompile(`\bid\(([\w-]+)\)`)

	normalReasons = []string{"Killing", "Pulling", "Pulled", "Started", "SandboxChanged"}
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
		answers: map[evidence.Query]evidence.Answer{},
	}}
	namespaceGone := false
	for _, file := range files {
		kind, name, _ := strings.Cut(file.Name, " ")
		name, detail, _ := strings.Cut(name, " ")
		data := containerID.ReplaceAllFunc(file.Data, func(call []byte) []byte { return fmt.Appendf(nil, "%x", sha256.Sum256(call)) })
		lines := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
		switch kind {
		case "objects":
			b.addObjects(data)
		case "no":
			if namespaceGone = name == "namespace"; !namespaceGone {
				t.Fatalf("%q is of no known kind", file.Name)
			}
		case "pod":
			b.addPod(name, data)
		case "events":
			b.addEvents(b.pod(name), types.UID(detail), lines)
		case "log":
			b.addLog(b.pod(name), detail, strings.Split(strings.TrimSuffix(string(data), "\n"), "\n"))
		case "running":
			b.addRunningPods(name, lines)
		case "kubelet":
			b.addKubeletLog(name, lines)
		case "capture":
			b.addCapture(name, b.duration(cmp.Or(detail, "0s")), lines)
		case "dry-run":
			b.addDryRuns(b.pod(name), lines)
		case "may-not-patch":
			pod := b.pod(name)
			b.answers[evidence.Query{Verb: evidence.MayPatchPods, Type: evidence.Pods.Type, Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, User: detail}] = evidence.Answer{State: evidence.Present}
		case "cut":
			b.cut = append(b.cut, name)
		case "unread":
			b.unread = append(b.unread, name)
		default:
			t.Fatalf("%q is of no known kind", file.Name)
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
	o.SetUID(cmp.Or(o.GetUID(), uidOf(t, o.GetName())))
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

// pod finds a pod that the fixture has already written, as a sketch or in full.
func (b builder) pod(name string) *corev1.Pod {
	for _, o := range b.objects[evidence.Pods.Type] {
		if o.GetName() == name {
			return o.(*corev1.Pod)
		}
	}
	b.t.Fatalf("a file about %q comes before that pod", name)
	return nil
}

// container is the one that is named, or else a sketch's own, or else the pod's first.
func (b builder) container(pod *corev1.Pod, named string) string {
	if s := b.sketches[pod.Name]; s != nil {
		return cmp.Or(named, s.Container.Name)
	}
	return cmp.Or(named, pod.Spec.Containers[0].Name)
}

func (b builder) addEvents(pod *corev1.Pod, uid types.UID, lines []string) {
	for _, line := range lines {
		m := eventLine.FindStringSubmatch(line)
		if m == nil {
			b.t.Fatalf("%q is not an Event", line)
		}
		count, _ := strconv.ParseInt(cmp.Or(m[2], "1"), 10, 32)
		e := &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: pod.Namespace, Name: fmt.Sprintf("%s.%d", pod.Name, len(b.objects[evidence.Events.Type]))},
			InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: cmp.Or(uid, pod.UID)},
			Type:           corev1.EventTypeWarning, Reason: m[4], Message: m[5], Count: int32(count),
			FirstTimestamp: ago(podAge), LastTimestamp: ago(b.duration(cmp.Or(m[1], sinceEnd.String()))),
		}
		if slices.Contains(normalReasons, e.Reason) {
			e.Type = corev1.EventTypeNormal
		}
		if m[3] != "" || slices.Contains(containerReasons, e.Reason) {
			e.InvolvedObject.FieldPath = "spec.containers{" + b.container(pod, m[3]) + "}"
		}
		b.add(evidence.Events.Type, e)
	}
}

func (b builder) addLog(pod *corev1.Pod, container string, lines []string) {
	log := &evidence.Log{}
	for _, line := range lines {
		log.Lines = append(log.Lines, evidence.LogLine{At: ago(sinceEnd).Time, Text: line})
	}
	b.logs[containerName{pod.Name, b.container(pod, container)}] = log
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
