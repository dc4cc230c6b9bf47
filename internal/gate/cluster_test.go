package gate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	podUID     = "11111111-2222-3333-4444-555555555555"
	shipperUID = "99999999-2222-3333-4444-555555555555"
	hold       = "example.com/cleanup"
	hour       = time.Hour
)

var (
	present     = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	containerID = strings.Repeat("ab", 32)

	pvc      = corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data-db-0"}}}
	token    = corev1.Volume{Name: "kube-api-access-x", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}}}
	emptyDir = corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}
	hostPath = corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}}}
)

func ago(d time.Duration) metav1.Time { return metav1.NewTime(present.Add(-d)) }

// fakeCluster is a cluster as a release of db-0 finds it. The objects are shaped from Kubernetes' source.
type fakeCluster struct {
	pod   *corev1.Pod
	node  *corev1.Node
	lease *coordinationv1.Lease
	// gone is set when the Node and its Lease are deleted.
	gone         bool
	events       []evidence.Object
	running, log evidence.Answer
	version      string
	// capture holds the lines that a healthy node lacks, and is nil when there is no capture.
	capture []string
	request Request
}

// finished is a StatefulSet's pod with a PVC. It ended an hour ago, its kubelet sent the final
// delete two seconds later, and a finalizer holds it. The node is healthy, and serves no log.
func finished() *fakeCluster {
	return &fakeCluster{
		pod: &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: "shop", Name: "db-0", UID: podUID, GenerateName: "db-", Finalizers: []string{hold},
				DeletionTimestamp: new(ago(hour - 2*time.Second)), DeletionGracePeriodSeconds: new(int64),
				OwnerReferences: []metav1.OwnerReference{{Kind: "StatefulSet", Name: "db", Controller: new(true)}},
			},
			Spec: corev1.PodSpec{NodeName: "n1", RestartPolicy: corev1.RestartPolicyAlways, Containers: []corev1.Container{{Name: "db"}}, Volumes: []corev1.Volume{pvc}},
			Status: corev1.PodStatus{
				Phase:      corev1.PodFailed,
				Conditions: []corev1.PodCondition{{Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionFalse, LastTransitionTime: ago(hour)}},
				ContainerStatuses: []corev1.ContainerStatus{{
					Name: "db", ContainerID: "containerd://" + containerID,
					State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 143, Reason: "Error", FinishedAt: ago(hour)}},
				}},
			},
		},
		node: &corev1.Node{Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: "v1.34.3"},
		}},
		lease:   renewed(2 * time.Second),
		running: evidence.Answer{State: evidence.Present},
		log:     failing(evidence.NotServed),
		version: "v1.34.3",
		request: Request{Namespace: "shop", Name: "db-0", Finalizer: hold, Confirmed: []Confirmation{CleanupDone}},
	}
}

func renewed(age time.Duration) *coordinationv1.Lease {
	return &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(present.Add(-age)))}}
}

func failing(reachability evidence.Reachability) evidence.Answer {
	return evidence.Answer{Why: "it failed", Reachability: reachability}
}

// A change is one step in a moment's history.
type change func(*fakeCluster)

func volumes(list ...corev1.Volume) change { return func(m *fakeCluster) { m.pod.Spec.Volumes = list } }

func server(version string) change { return func(m *fakeCluster) { m.version = version } }

func kubeletGives(reachability evidence.Reachability) change {
	return func(m *fakeCluster) { m.running = failing(reachability) }
}

// dated moves the deletionTimestamp.
func dated(age time.Duration) change {
	return func(m *fakeCluster) { m.pod.DeletionTimestamp = new(ago(age)) }
}

// forcedLater is a force delete long after the pod's end, as a new API server dates it.
var forcedLater = dated(10 * time.Minute)

// awaited takes the final delete back, and asks for a force delete.
func awaited(m *fakeCluster) {
	m.pod.DeletionGracePeriodSeconds, m.pod.Finalizers, m.request.Finalizer, m.request.Confirmed = new(int64(30)), nil, "", nil
}

func shownRunning(m *fakeCluster) {
	m.pod.Status.Phase, m.pod.Status.Conditions[0].Status = corev1.PodRunning, corev1.ConditionTrue
	m.pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
}

func listed(m *fakeCluster) {
	m.running = evidence.Answer{State: evidence.Present, Objects: []evidence.Object{m.pod.DeepCopy()}}
}

func ready(status corev1.ConditionStatus) change {
	return func(m *fakeCluster) { m.node.Status.Conditions[0].Status = status }
}

// lost leaves a running pod on a node that has long been silent.
func lost(m *fakeCluster) {
	awaited(m)
	shownRunning(m)
	ready(corev1.ConditionUnknown)(m)
	m.lease, m.running = renewed(hour), failing(evidence.Silent)
}

func vouched(m *fakeCluster) { m.request.Confirmed = append(m.request.Confirmed, NodeFenced) }

func outOfService(m *fakeCluster) {
	ready(corev1.ConditionFalse)(m)
	m.node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeOutOfService, Effect: corev1.TaintEffectNoExecute}}
}

// phaseBy names the field manager of the phase.
func phaseBy(manager string) change {
	return func(m *fakeCluster) {
		m.pod.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: manager, Subresource: "status", FieldsV1: metav1.NewFieldsV1(`{"f:status":{"f:phase":{}}}`)}}
	}
}

func readyFor(d time.Duration) change {
	return func(m *fakeCluster) { m.node.Status.Conditions[0].LastTransitionTime = ago(d) }
}

// outOfReach fails every request to the kubelet in that way.
func outOfReach(reachability evidence.Reachability) change {
	return func(m *fakeCluster) { m.running, m.log = failing(reachability), failing(reachability) }
}

func disrupted(reason string) change {
	return func(m *fakeCluster) {
		m.pod.Status.Conditions = append(m.pod.Status.Conditions, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason})
	}
}

func event(age time.Duration, reason, message string) change {
	return func(m *fakeCluster) {
		m.events = append(m.events, &corev1.Event{Reason: reason, Message: message, LastTimestamp: ago(age), Source: corev1.EventSource{Component: "kubelet"}})
	}
}

// logs gives the kubelet a log that is whole for that long, with the lines that says makes.
func logs(span time.Duration, lines ...evidence.LogLine) change {
	return func(m *fakeCluster) {
		m.log = evidence.Answer{State: evidence.Present, Log: &evidence.Log{Lines: lines, Cut: true, Since: ago(span).Time, Until: present}}
	}
}

func says(age time.Duration, text string) evidence.LogLine {
	return evidence.LogLine{At: ago(age).Time, Text: text}
}

// inUnknownZone drops the log's times, as the source does when it cannot tell the node's zone.
func inUnknownZone(m *fakeCluster) {
	log := &evidence.Log{Cut: true}
	for _, line := range m.log.Log.Lines {
		log.Lines = append(log.Lines, evidence.LogLine{Text: line.Text})
	}
	m.log.Log = log
}

func captures(lines ...string) change {
	return func(m *fakeCluster) {
		m.capture, m.request.ReachesLostNodes = append(append([]string{}, m.capture...), lines...), true
	}
}

// captureLogs is a line of a capture's log, from a node five hours behind UTC.
func captureLogs(age time.Duration, text string) string {
	return "log " + ago(age+5*hour).Format("E0102 15:04:05.000000") + "     700 a.go:1] " + text
}

const ofPod = ` pod "` + podUID + `" (UID: "` + podUID + `")`

func failedTo(operation, volume string) string {
	return fmt.Sprintf(`Error: %s failed for volume %q (UniqueName: "kubernetes.io/x/%[2]s")%s : target is busy`, operation, volume, ofPod)
}

func unmounted(volume string) string {
	return fmt.Sprintf(`UnmountVolume.TearDown succeeded for volume "kubernetes.io/x/%s" (OuterVolumeSpecName: %[1]q)%s`, volume, ofPod)
}

func unmounting(volume string) string {
	return fmt.Sprintf(`operationExecutor.UnmountVolume started for volume %q (UniqueName: "kubernetes.io/x/%[1]s")%s`, volume, ofPod)
}

// copied is a capture in which a log shipper has its own copy of a mount in the pod's folder.
func copied(path, fileSystem string) change {
	return captures("process 800 State=S PPid=1 Name=fluent-bit", "cgroup 800 /kubepods/pod"+shipperUID, "namespace 700 1", "namespace 800 2",
		fmt.Sprintf("mount 800 90 20 8:5 / /host/var/lib/kubelet/pods/%s/%s rw - %s none", podUID, path, fileSystem))
}

func cannotSync(err string) string {
	return fmt.Sprintf(`"Error syncing pod, skipping" err=%q pod="shop/db-0" podUID=%q`, err, podUID)
}

func (m *fakeCluster) captureText() string {
	lines := slices.Concat([]string{
		"host n1", "kubelet 700", "process 600 State=S PPid=1 Name=containerd", "process 700 State=S PPid=1 Name=kubelet",
		"mount 700 20 1 8:1 / / rw shared:1 - ext4 /dev/sda1", "pod shop_db-0_" + podUID,
	}, m.capture)
	return fmt.Sprintf("podcause-capture 1\n%s\npodcause-capture end %d\n", strings.Join(lines, "\n"), len(lines))
}

func (m *fakeCluster) answer(q evidence.Query) evidence.Answer {
	has := func(objects ...evidence.Object) evidence.Answer {
		return evidence.Answer{State: evidence.Present, Objects: objects}
	}
	switch {
	case q.Verb == evidence.EventsOf:
		return has(m.events...)
	case q.Verb == evidence.RunningPods:
		return m.running
	case q.Verb == evidence.KubeletLog:
		return m.log
	case q.Verb == evidence.ServerVersion:
		return evidence.Answer{State: evidence.Present, Version: m.version}
	case q.Verb == evidence.CaptureNode:
		return evidence.Answer{State: evidence.Present, Capture: m.captureText()}
	case q.Type == evidence.Pods.Type:
		return has(m.pod)
	case q.Type == evidence.Nodes.Type && !m.gone:
		return has(m.node)
	case q.Type == evidence.Leases.Type && !m.gone:
		return has(m.lease)
	}
	return evidence.Answer{State: evidence.Absent}
}

// decider decides one release with some evidence hidden. It also returns the questions that were asked.
type decider func(hidden func(evidence.Query) bool) (Decision, []evidence.Query)

func nothing(evidence.Query) bool { return false }

func deciding(t *testing.T, scope evidence.Scope, now time.Time, req Request, answer func(evidence.Query) evidence.Answer) decider {
	return func(hidden func(evidence.Query) bool) (Decision, []evidence.Query) {
		s := evidence.NewSnapshot(scope)
		s.Now = now
		for {
			d := Decide(s, req)
			if len(d.Missing) == 0 {
				return d, s.Queries()
			}
			if d.Permit != nil {
				t.Fatal("a permit was given with evidence still to be read")
			}
			answers := map[evidence.Query]evidence.Answer{}
			for _, q := range d.Missing {
				if answers[q] = answer(q); hidden(q) {
					answers[q] = evidence.Answer{Why: evidence.Forbidden}
				}
			}
			s.Add(answers)
		}
	}
}

func after(t *testing.T, history ...change) decider {
	m := finished()
	for _, step := range history {
		step(m)
	}
	return deciding(t, evidence.Scope{DeepNode: m.capture != nil}, present, m.request, m.answer)
}
