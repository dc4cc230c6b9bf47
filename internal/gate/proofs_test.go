package gate

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

const (
	second, minute = time.Second, time.Minute

	networkStays = `failed to "KillPodSandbox" for "x" with KillPodSandboxError: "failed to destroy network for sandbox"`
	claimPath    = "volumes/kubernetes.io~csi/pvc-1/mount"
	blockMount   = "mount 700 90 20 0:5 /rbd0 /var/lib/kubelet/plugins/kubernetes.io/csi/volumeDevices/publish/pvc-1/" + podUID + " rw shared:2 - devtmpfs udev"
)

var (
	unmapFails   = failedTo("UnmapVolume.UnmapPodDevice", "data")
	waitRunsOut  = cannotSync("mounted volumes=[data " + token.Name + "]: context deadline exceeded")
	unmountFails = failedTo("UnmountVolume.TearDown", "data")
)

func evicted(m *fakeCluster) {
	m.pod.Status.Reason = "Evicted"
	disrupted(corev1.PodReasonTerminationByKubelet)(m)
}

func neverRestarts(m *fakeCluster) { m.pod.Spec.RestartPolicy = corev1.RestartPolicyNever }

func exits(code int32) change {
	return func(m *fakeCluster) {
		m.pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, FinishedAt: ago(hour)}}
	}
}

func neverStarted(m *fakeCluster) {
	m.pod.Status.ContainerStatuses[0] = corev1.ContainerStatus{Name: "db", State: corev1.ContainerState{
		Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "ContainerStatusUnknown"},
	}}
}

func debugged(m *fakeCluster) {
	m.pod.Status.EphemeralContainerStatuses = []corev1.ContainerStatus{{Name: "debug", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
}

// history is what happened to the finished pod, what node-clear makes of it, and some of its words.
type history struct {
	want    report.CheckResult
	words   string
	changes []change
}

func gives(want report.CheckResult, words string, changes ...change) history {
	return history{want, words, changes}
}

var histories = map[string]history{
	// The final delete.
	"the kubelet's own delete shows the unmount":                      gives(report.CheckPassed, "final delete"),
	"a finished pod with no volume may go":                            gives(report.CheckPassed, "no volume", volumes()),
	"before 1.33 a force delete is dated back to the first delete":    gives(report.CheckUnknown, "volume data", server("v1.32.13"), dated(hour)),
	"before 1.33 no date shows the kubelet's delete":                  gives(report.CheckUnknown, "volume data", server("v1.32.13-eks-1a2b3c")),
	"from 1.33 a late force delete is not the kubelet's":              gives(report.CheckUnknown, "volume data", forcedLater),
	"a pod that is forced while it runs ends within that second":      gives(report.CheckUnknown, "volume data", dated(hour)),
	"a pod that needed SIGKILL was deleted before its last second":    gives(report.CheckPassed, "final delete", dated(hour), exits(137)),
	"an Event shows that a pod was deleted before its last second":    gives(report.CheckPassed, "final delete", dated(hour), event(hour+5*second, "Killing", "Stopping container db")),
	"an unknown version is not a new one":                             gives(report.CheckUnknown, "volume data", server("unknown")),
	"the server dates the delete, whatever the kubelet's version":     gives(report.CheckPassed, "final delete", func(m *fakeCluster) { m.node.Status.NodeInfo.KubeletVersion = "v1.31.2" }),
	"an evicted pod is deleted by its controller, not its kubelet":    gives(report.CheckUnknown, "volume data", evicted, exits(137), dated(hour-second)),
	"a pod that ran out of time is deleted by its controller":         gives(report.CheckUnknown, "volume data", neverRestarts, func(m *fakeCluster) { m.pod.Status.Reason = "DeadlineExceeded" }),
	"a pod that completed is deleted by its controller":               gives(report.CheckUnknown, "volume data", neverRestarts, exits(0)),
	"a pod that its probe killed is deleted by its controller":        gives(report.CheckUnknown, "volume data", neverRestarts, func(m *fakeCluster) { m.pod.Spec.Containers[0].LivenessProbe = &corev1.Probe{} }),
	"a Job's pod that its deletion stopped has the kubelet's delete":  gives(report.CheckPassed, "final delete", neverRestarts, event(hour, "Killing", "Stopping container db")),
	"a Job's pod may exit with 143 by itself":                         gives(report.CheckUnknown, "volume data", neverRestarts),
	"a Job's pod may exit with 137 by itself":                         gives(report.CheckUnknown, "volume data", neverRestarts, exits(137), event(hour, "Killing", "Stopping container db-proxy")),
	"a failure after the delete shows that it was not the kubelet's":  gives(report.CheckUnknown, "volume data", logs(hour, says(30*minute, unmountFails))),
	"an unmount after the delete shows that it was not the kubelet's": gives(report.CheckUnknown, "volume data", volumes(pvc, token), logs(hour, says(30*minute, unmounted(token.Name)))),
	"a worker that fails after the delete has not sent it":            gives(report.CheckUnknown, "volume data", logs(hour, says(minute, cannotSync("context deadline exceeded")))),
	"an unmount that never ended voids the final delete":              gives(report.CheckUnknown, "volume data", logs(hour, says(hour, unmounting("data")))),
	"a failure before the final delete is over":                       gives(report.CheckPassed, "final delete", logs(hour, says(hour-second, unmountFails))),
	"a crashing container may end just before a force delete":         gives(report.CheckUnknown, "volume data", exits(1), func(m *fakeCluster) { m.pod.Status.ContainerStatuses[0].RestartCount = 5 }),
	"a kubelet that has not sent its delete may still have mounts":    gives(report.CheckUnknown, "not sent its final delete", awaited, volumes()),
	"the kubelet closes a status after the unmounts":                  gives(report.CheckPassed, "never started", neverStarted, server("v1.30.3")),

	// Volumes, and the kubelet's log.
	"the token is a mount like any other": gives(report.CheckUnknown, token.Name, volumes(token), forcedLater),
	"a held token mount fails":            gives(report.CheckFailed, token.Name, volumes(token), logs(hour, says(20*second, failedTo("UnmountVolume.TearDown", token.Name)))),
	"a hostPath needs no unmount":         gives(report.CheckPassed, "no volume", volumes(hostPath), forcedLater),
	"a subPath of a hostPath needs an unmount": gives(report.CheckUnknown, "volume data", volumes(hostPath), forcedLater, func(m *fakeCluster) {
		m.pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", SubPath: "db"}}
	}),
	"a failing unmount outweighs the final delete":                  gives(report.CheckFailed, "TearDown", logs(hour, says(20*second, unmountFails))),
	"a raw block volume's failing unmap outweighs the final delete": gives(report.CheckFailed, "UnmapPodDevice", logs(hour, says(20*second, unmapFails))),
	"a hung unmount outweighs the final delete":                     gives(report.CheckFailed, "mounted volumes", logs(hour, says(minute, cannotSync("mounted volumes=[data]: context deadline exceeded")))),
	"a failing unmount on a node in UTC is recent":                  gives(report.CheckFailed, "TearDown", volumes(emptyDir), forcedLater, logs(400*second, says(20*second, unmountFails))),
	"a failing unmount in an unknown time zone is not old":          gives(report.CheckFailed, "TearDown", volumes(emptyDir), forcedLater, logs(400*second, says(20*second, unmountFails)), inUnknownZone),
	"a log in an unknown time zone is not seen to be quiet":         gives(report.CheckUnknown, "volume data", volumes(emptyDir), forcedLater, logs(hour), inUnknownZone),
	"a quiet log shows that local volumes are gone":                 gives(report.CheckPassed, "no teardown error", volumes(emptyDir, token), forcedLater, logs(5*minute)),
	"a short log shows nothing":                                     gives(report.CheckUnknown, "volume data", volumes(emptyDir), forcedLater, logs(2*minute)),
	"a log that fell quiet after a failure shows nothing":           gives(report.CheckUnknown, "volume data", volumes(emptyDir), forcedLater, logs(hour, says(30*minute, unmountFails))),
	"a quiet log is not enough for a PVC":                           gives(report.CheckUnknown, "volume data", forcedLater, logs(hour)),
	"logged unmounts are a proof before 1.33 too": gives(report.CheckPassed, "every volume of the pod", server("v1.30.3"), volumes(pvc, token),
		logs(hour, says(hour, unmounted(token.Name)), says(minute, unmountFails), says(second, unmounted("data"))), inUnknownZone),
	"one logged unmount of two is none":                           gives(report.CheckUnknown, "volume data", forcedLater, volumes(pvc, token), logs(hour, says(hour, unmounted(token.Name)))),
	"one volume's unmount does not end another's failure":         gives(report.CheckFailed, "TearDown", volumes(pvc, token), logs(hour, says(minute, unmountFails), says(second, unmounted(token.Name)))),
	"one volume's unmount does not end the wait for two":          gives(report.CheckFailed, "mounted volumes", volumes(emptyDir, token), forcedLater, logs(hour, says(minute, waitRunsOut), says(second, unmounted(token.Name)))),
	"the last unmount ends the wait":                              gives(report.CheckPassed, "every volume of the pod", volumes(emptyDir, token), logs(hour, says(minute, waitRunsOut), says(second, unmounted(token.Name)), says(second, unmounted("data")))),
	"one volume's unmount does not end a failure that names none": gives(report.CheckFailed, "orphaned pod", volumes(pvc, token), logs(hour, says(minute, `orphaned pod "`+podUID+`" found`), says(second, unmounted(token.Name)))),
	"the last unmount ends a failure that names no volume":        gives(report.CheckPassed, "every volume of the pod", logs(hour, says(minute, `orphaned pod "`+podUID+`" found`), says(second, unmounted("data")))),
	"a log with an unmount that never ended is not quiet":         gives(report.CheckUnknown, "volume data", volumes(emptyDir), forcedLater, logs(hour, says(hour, unmounting("data")))),
	"a quick unmount may be logged before its start":              gives(report.CheckPassed, "every volume of the pod", logs(hour, says(hour, unmounted("data")), says(hour, unmounting("data")))),
	"a device that the pod still refers to fails":                 gives(report.CheckFailed, "UnmapDevice", logs(hour, says(second, `UnmapDevice failed for volume "pv" (UniqueName: "v") on node "n1" : still referenced from other Pods [/dev/`+podUID+`]`))),
	"a log that cannot be read may hold a failure":                gives(report.CheckUnknown, "log could not be read", volumes(), func(m *fakeCluster) { m.log = failing(evidence.Replied) }),

	// The phase.
	"the collector's unmarked Failed yields to a failing teardown": gives(report.CheckFailed, "destroy network", volumes(), forcedLater, outOfService, event(20*second, "FailedKillPod", networkStays)),
	"the collector's unmarked Failed proves nothing":               gives(report.CheckUnknown, "garbage collector", volumes(), forcedLater, outOfService),
	"the collector's marked Failed proves nothing":                 gives(report.CheckUnknown, "garbage collector", volumes(), forcedLater, disrupted("DeletionByPodGC")),
	"the collector's Failed is known after the taint has gone":     gives(report.CheckUnknown, "garbage collector", volumes(), forcedLater, phaseBy("kube-controller-manager")),
	"the collector's Failed does not outlive an old failure":       gives(report.CheckFailed, "destroy network", volumes(), forcedLater, phaseBy("kube-controller-manager"), event(12*minute, "FailedKillPod", networkStays)),
	"a phase that the kubelet manages is its own":                  gives(report.CheckPassed, "reported that the pod's containers", volumes(), forcedLater, phaseBy("kubelet")),
	"a pod with no volume needs no word with its kubelet":          gives(report.CheckPassed, "reported that the pod's containers", volumes(), outOfReach(evidence.NotReached)),
	"a pod with no volume needs no TLS with its kubelet":           gives(report.CheckPassed, "reported that the pod's containers", volumes(), outOfReach(evidence.NoHandshake)),
	"a pod with a volume needs a word with its kubelet":            gives(report.CheckUnknown, "did not list", outOfReach(evidence.NotReached)),
	"a failing teardown outweighs a terminal phase":                gives(report.CheckFailed, "destroy network", volumes(), event(20*second, "FailedKillPod", networkStays)),
	"a failing teardown in the log outweighs a terminal phase":     gives(report.CheckFailed, "destroy network", volumes(), logs(hour, says(10*second, cannotSync(networkStays)))),
	"a teardown that failed long ago and then ended may go":        gives(report.CheckPassed, "reported that the pod's containers", event(50*minute, "FailedKillPod", networkStays)),
	"a teardown that failed and went on to unmount may go": gives(report.CheckPassed, "every volume of the pod", event(minute, "FailedKillPod", networkStays),
		logs(hour, says(minute, cannotSync(networkStays)), says(30*second, unmounted("data")))),
	"the runtime's list outweighs a terminal phase":                 gives(report.CheckFailed, "still runs container db", volumes(), listed),
	"a running ephemeral container counts":                          gives(report.CheckFailed, "container debug", volumes(), debugged),
	"a live kubelet with no debugging handlers has only its status": gives(report.CheckPassed, "reported that the pod's containers", kubeletGives(evidence.NotServed)),
	"a runtime that cannot be asked may run it":                     gives(report.CheckUnknown, "did not list", volumes(), kubeletGives(evidence.Replied)),

	// Captures.
	"a clean capture is a proof":                                gives(report.CheckPassed, "capture of n1", awaited, captures()),
	"a capture shows a raw block device's mount":                gives(report.CheckFailed, "volumeDevices", awaited, captures(blockMount, captureLogs(20*second, unmapFails))),
	"a capture shows a raw block device's loop device":          gives(report.CheckFailed, "/dev/loop3", awaited, captures("loop /dev/loop3 /var/lib/kubelet/plugins/kubernetes.io/csi/volumeDevices/pvc-1/dev/"+podUID+" (deleted)")),
	"a capture does not overrule a kubelet that runs the pod":   gives(report.CheckFailed, "still runs container db", awaited, shownRunning, listed, volumes(hostPath), captures()),
	"a capture does not overrule a running status":              gives(report.CheckFailed, "as running", awaited, shownRunning, captures()),
	"a capture does not overrule the kubelet's log":             gives(report.CheckFailed, "TearDown", awaited, captures(), logs(hour, says(minute, unmountFails))),
	"a capture does not overrule its own log, in any time zone": gives(report.CheckFailed, "in the capture", awaited, captures(captureLogs(20*second, unmountFails), captureLogs(second, "other"))),
	"a failure that a capture's log has left behind is over":    gives(report.CheckPassed, "capture of n1", awaited, captures(captureLogs(hour, unmountFails), captureLogs(second, "other"))),
	"a process outside any pod's cgroup is known by its container": gives(report.CheckFailed, "PID 900", awaited,
		captures("process 900 State=S PPid=1 Name=postgres", "cgroup 900 /k8s.io/"+containerID)),
	"a capture cannot see the network of a pod that the collector ended": gives(report.CheckUnknown, "garbage collector", volumes(), forcedLater, outOfService, captures()),
	"a kubelet that has long been back would tell of a failing network":  gives(report.CheckPassed, "capture of n1", volumes(), phaseBy("kube-controller-manager"), readyFor(hour), captures()),
	"a kubelet that is just back may yet fail at the network":            gives(report.CheckUnknown, "garbage collector", volumes(), phaseBy("kube-controller-manager"), readyFor(minute), captures()),
	"a capture stands in for a kubelet that is out of reach":             gives(report.CheckPassed, "capture of n1", outOfReach(evidence.Silent), captures()),
	"a broken capture stands in for nothing":                             gives(report.CheckUnknown, "is incomplete", outOfReach(evidence.NotReached), captures("late mounts")),
	"a copy of a claim's mount in another namespace fails":               gives(report.CheckFailed, "PID 800 (fluent-bit)", awaited, copied(claimPath, "ext4")),
	"a copy of a claim's subPath fails":                                  gives(report.CheckFailed, "PID 800", awaited, copied("volume-subpaths/pvc-1/db/0", "nfs4")),
	"a copy of the token's mount is harmless":                            gives(report.CheckPassed, "capture of n1", awaited, copied("volumes/kubernetes.io~projected/"+token.Name, "tmpfs")),
	"a copy of an emptyDir's subPath is harmless":                        gives(report.CheckPassed, "capture of n1", awaited, volumes(emptyDir), copied("volume-subpaths/data/db/0", "ext4")),
	"a copy in the capture's own pod is harmless":                        gives(report.CheckPassed, "capture of n1", awaited, copied(claimPath, "ext4"), captures("own-folder /kubepods/pod"+shipperUID)),
	"a capture that is not whole shows no absence":                       gives(report.CheckUnknown, "is incomplete", awaited, captures("late mounts")),

	// Lost nodes.
	"a silent node needs a confirmation":                      gives(report.CheckUnknown, "may still be running there", lost),
	"a machine that is off may be vouched for":                gives(report.CheckPassed, "you confirmed", lost, vouched),
	"a machine whose Node is gone may be vouched for":         gives(report.CheckPassed, "you confirmed", lost, vouched, func(m *fakeCluster) { m.gone = true }),
	"a kubelet that cannot authorize a request is on":         gives(report.CheckFailed, "machine is still on", lost, vouched, kubeletGives(evidence.Replied)),
	"a kubelet with no debugging handlers is on":              gives(report.CheckFailed, "machine is still on", lost, vouched, kubeletGives(evidence.NotServed)),
	"a kubelet that lists the pod is on":                      gives(report.CheckFailed, "still runs container db", lost, vouched, listed),
	"a kubelet that lists nothing is on":                      gives(report.CheckFailed, "machine is still on", lost, vouched, func(m *fakeCluster) { m.running = evidence.Answer{State: evidence.Present} }),
	"a machine that refuses the connection is on":             gives(report.CheckFailed, "refuses connections", lost, vouched, kubeletGives(evidence.PortClosed)),
	"a kubelet that writes Events is on":                      gives(report.CheckFailed, "wrote the Event", lost, vouched, event(5*second, "Unhealthy", "Readiness probe failed")),
	"what failed before the machine was off is over":          gives(report.CheckPassed, "you confirmed", lost, vouched, event(5*minute, "FailedKillPod", networkStays)),
	"a kubelet that was not asked is not silent":              gives(report.CheckUnknown, "could not check whether", lost, vouched, kubeletGives(evidence.NotReached)),
	"a node with a slow clock is not lost":                    gives(report.CheckUnknown, "not marked the node as unreachable", lost, vouched, ready(corev1.ConditionTrue)),
	"a node that reports that it is not Ready is not lost":    gives(report.CheckUnknown, "not marked the node as unreachable", lost, vouched, ready(corev1.ConditionFalse)),
	"a node that renews its Lease is not fenced":              gives(report.CheckFailed, "as running", awaited, shownRunning, vouched),
	"a capture of a lost node needs no confirmation":          gives(report.CheckPassed, "capture of n1", lost, kubeletGives(evidence.Replied), captures()),
	"a capture of a lost node needs no word with its kubelet": gives(report.CheckPassed, "capture of n1", lost, kubeletGives(evidence.NotReached), captures()),
	"a copy of a claim's mount on a lost node fails":          gives(report.CheckFailed, "PID 800", lost, copied(claimPath, "ext4")),
	"a machine that begins a handshake is on":                 gives(report.CheckFailed, "accepts connections", lost, vouched, kubeletGives(evidence.NoHandshake)),
	"a capture outweighs a confirmation":                      gives(report.CheckFailed, "PID 900", lost, vouched, captures("process 900 State=S PPid=1 Name=postgres", "cgroup 900 /kubepods/pod"+podUID+"/"+containerID)),
	"a capture does not overrule a lost node's kubelet":       gives(report.CheckFailed, "still runs container db", lost, listed, captures()),
}

func TestWhatShowsThatANodeIsClear(t *testing.T) {
	for name, h := range histories {
		t.Run(name, func(t *testing.T) {
			d, _ := after(t, h.changes...)(nothing)
			got := d.Checks[1]
			if got.Name != "node-clear" || got.Result != h.want || !strings.Contains(strings.Join(got.Evidence, "\n"), h.words) || (got.Needs == "") != (h.want == report.CheckPassed) {
				t.Errorf("want %s with %q, got %+v", h.want, h.words, got)
			}
			if (d.Permit != nil) != (h.want == report.CheckPassed) {
				t.Errorf("the permit is %v: %+v", d.Permit, d)
			}
		})
	}
}

func TestAMachineThatIsOffHasAWayOut(t *testing.T) {
	for _, reachability := range []evidence.Reachability{evidence.NotReached, evidence.NoHandshake, evidence.PortClosed, evidence.Replied} {
		d, asked := after(t, lost, vouched, kubeletGives(reachability))(nothing)
		if needs := d.Checks[1].Needs; !strings.Contains(needs, "delete its Node") {
			t.Errorf("%q: it needs %q", reachability, needs)
		}
		if !slices.ContainsFunc(asked, func(q evidence.Query) bool { return q.Patient }) {
			t.Errorf("%q: the kubelet was given only a short wait", reachability)
		}
	}
}

func TestAnOrphanOfAStatefulSetMayHaveATwin(t *testing.T) {
	d, _ := after(t, lost, func(m *fakeCluster) {
		m.pod.OwnerReferences, m.pod.Labels = nil, map[string]string{"statefulset.kubernetes.io/pod-name": "db-0"}
	})(nothing)
	if got := d.Checks[2]; got.Name != "no-twin" || got.Result != report.CheckUnknown {
		t.Errorf("got %+v", got)
	}
}

// mixed returns histories that join two of the table's, which need not make sense together.
func mixed(random *rand.Rand, n int) (mixes []history) {
	names := slices.Sorted(maps.Keys(histories))
	for range n {
		one, other := histories[names[random.IntN(len(names))]], histories[names[random.IntN(len(names))]]
		mixes = append(mixes, history{changes: slices.Concat(one.changes, other.changes)})
	}
	return mixes
}

// replaced reports whether a piece is the kubelet's, and a stronger source stands in for it: a
// capture, or the kubelet's own report of the end of a pod that has nothing to unmount.
func replaced(piece evidence.Query, asked []evidence.Query, pod *corev1.Pod) bool {
	captured := slices.ContainsFunc(asked, func(q evidence.Query) bool { return q.Verb == evidence.CaptureNode })
	bare := pod != nil && podstate.Terminal(pod) && !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.HostPath == nil })
	return (piece.Verb == evidence.RunningPods || piece.Verb == evidence.KubeletLog) && (captured || bare)
}

// hideEach hides each further piece of evidence in turn, from several starting points, and counts the permits that this cost.
func hideEach(t *testing.T, random *rand.Rand, decide decider) (permitsLost int) {
	t.Helper()
	_, asked := decide(nothing)
	for start := range 3 {
		already := slices.DeleteFunc(slices.Clone(asked), func(evidence.Query) bool { return start == 0 || random.IntN(4) > 0 })
		before, asked := decide(func(q evidence.Query) bool { return slices.Contains(already, q) })
		for _, piece := range asked {
			if replaced(piece, asked, before.Pod) {
				continue
			}
			after, _ := decide(func(q evidence.Query) bool { return q == piece || slices.Contains(already, q) })
			if after.Permit != nil && before.Permit == nil {
				t.Errorf("hiding %+v gave a permit: %+v", piece, before.Checks)
			}
			for i, c := range after.Checks {
				if c.Result == report.CheckPassed && before.Checks[i].Result != report.CheckPassed {
					t.Errorf("hiding %+v passed %+v", piece, before.Checks[i])
				}
			}
			if before.Permit != nil && after.Permit == nil && after.Pod != nil {
				permitsLost++
			}
		}
	}
	return permitsLost
}

func TestHidingEvidenceNeverHelps(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 2))
	permitsLost := 0
	for _, sc := range scenarios {
		permitsLost += hideEach(t, random, sc.decider(t))
	}
	for _, name := range slices.Sorted(maps.Keys(histories)) {
		permitsLost += hideEach(t, random, after(t, histories[name].changes...))
	}
	for _, h := range mixed(random, 150) {
		permitsLost += hideEach(t, random, after(t, h.changes...))
	}
	if permitsLost == 0 {
		t.Error("no permit ever depended on the evidence that was hidden")
	}
}

func TestContraryEvidenceOutweighsEveryProof(t *testing.T) {
	anywhere := map[string]change{
		"the runtime":       listed,
		"a process":         captures("process 900 State=D PPid=1 Name=postgres", "cgroup 900 /kubepods/pod"+podUID),
		"a mount":           captures(blockMount),
		"the capture's log": captures(captureLogs(0, unmapFails)),
	}
	onALiveNode := map[string]change{"the status": debugged, "the log": logs(hour, says(second, unmountFails))}
	for name, h := range histories {
		if h.want != report.CheckPassed {
			continue
		}
		m := finished()
		for _, step := range h.changes {
			step(m)
		}
		against := maps.Clone(anywhere)
		switch {
		case m.gone:
			delete(against, "the runtime")
		case m.node.Status.Conditions[0].Status == corev1.ConditionTrue:
			maps.Copy(against, onALiveNode)
		}
		for source, contrary := range against {
			if d, _ := after(t, slices.Concat(h.changes, []change{contrary, vouched})...)(nothing); d.Permit != nil || d.Checks[1].Result != report.CheckFailed {
				t.Errorf("%s, against %s: %+v", name, source, d.Checks[1])
			}
		}
	}
}

func TestTheManualListsEveryProof(t *testing.T) {
	manual, err := os.ReadFile("../../docs/release.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range slices.Concat(noProcesses.proofs, noSandbox.proofs, noMounts.proofs) {
		start, end := "| "+p.name+" |", fmt.Sprintf("| %s | %s |", p.source, p.versions)
		if !slices.ContainsFunc(strings.Split(strings.ReplaceAll(string(manual), "`", ""), "\n"), func(row string) bool {
			row = strings.TrimSpace(row)
			return strings.HasPrefix(row, start) && strings.HasSuffix(row, end)
		}) {
			t.Errorf("docs/release.md has no row %s ... %s", start, end)
		}
	}
}
