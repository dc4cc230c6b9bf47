package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
)

func (b builder) addRunningPods(node string, lines []string) {
	answer := evidence.Answer{State: evidence.Present}
	for _, line := range lines {
		names := strings.Fields(line)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}
		if name, uid, gone := strings.Cut(names[0], "/"); gone {
			pod.Name, pod.UID = name, types.UID(uid)
		} else {
			pod = b.pod(name)
		}
		running := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: types.UID(podstate.NodeUID(pod))}}
		for _, name := range names[1:] {
			running.Spec.Containers = append(running.Spec.Containers, corev1.Container{Name: name})
		}
		answer.Objects = append(answer.Objects, running)
	}
	b.answers[evidence.Query{Verb: evidence.RunningPods, Type: evidence.Pods.Type, Node: node}] = answer
}

func (b builder) addKubeletLog(node string, lines []string) {
	log := &evidence.Log{Cut: true, Since: ago(24 * time.Hour).Time}
	for _, line := range lines {
		age, text, _ := strings.Cut(line, " ")
		at := ago(b.duration(age)).Time
		log.Lines = append(log.Lines, evidence.LogLine{At: at, Text: at.Format("E0102 15:04:05.000000") + "     700 " + text})
	}
	b.answers[evidence.Query{Verb: evidence.KubeletLog, Node: node}] = evidence.Answer{State: evidence.Present, Log: log}
}

// soundNode starts every capture. A later line about the same PID replaces its process, and -LINE drops a line.
const soundNode = `uptime 100000.0 1.0
hierarchy /sys/fs/cgroup
kubelet 700
process 1 State=S PPid=0 Threads=1 Name=systemd
cgroup 1 /init.scope
process 600 State=S PPid=1 Threads=9 Name=containerd
cgroup 600 /system.slice/containerd.service
process 700 State=S PPid=1 Threads=9 Name=kubelet
cgroup 700 /system.slice/kubelet.service
namespace 700 4026531841
mount 700 20 1 8:1 / / rw shared:1 - ext4 /dev/sda1
fuse-seen`

func (b builder) addCapture(node string, age time.Duration, lines []string) {
	all := slices.Concat([]string{"node " + node, "host " + node, fmt.Sprint("time ", ago(age).Unix())}, strings.Split(soundNode, "\n"), lines)
	lines = slices.DeleteFunc(all, func(line string) bool { return line[0] == '-' || slices.Contains(lines, "-"+line) })
	text := fmt.Sprintf("podcause-capture 1\n%s\npodcause-capture end %d\n", strings.Join(lines, "\n"), len(lines))
	b.answers[evidence.Query{Verb: evidence.CaptureNode, Node: node}] = evidence.Answer{State: evidence.Present, Capture: text}
}

func (b builder) addDryRuns(pod *corev1.Pod, lines []string) {
	for _, line := range lines {
		write, rest, _ := strings.Cut(line, " ")
		outcome, rest, _ := strings.Cut(rest, " ")
		q := evidence.Query{Verb: evidence.TryWrite, Type: evidence.Pods.Type, Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, Write: evidence.Write(write)}
		if q.Write != evidence.UpdateStatus && q.Write != evidence.FinalDelete {
			q.Write, q.Finalizer = evidence.RemoveFinalizer, write
		}
		run := &evidence.DryRun{Accepted: true, Finalizers: strings.Fields(rest)}
		if outcome != "accepted" {
			code, err := strconv.ParseInt(outcome, 10, 32)
			if err != nil {
				b.t.Fatalf("%q is not a dry run", line)
			}
			run = &evidence.DryRun{Code: int32(code), Message: rest}
		}
		b.answers[q] = evidence.Answer{State: evidence.Present, DryRun: run}
	}
}
