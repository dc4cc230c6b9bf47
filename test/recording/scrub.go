package recording

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

var (
	// labMount matches the mount points that the lab and its pods make. A node inherits all others from the host.
	labMount  = regexp.MustCompile(`^/($|(proc|sys|dev|run|var/(run|log|lib/(kubelet|cni)|tmp/k8s-lab)|etc/resolv\.conf)(/|$))`)
	labScript = regexp.MustCompile(`\S*/test/e2e/lab `)
	anyUID    = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	logRecord = regexp.MustCompile(`^log [IWEF]\d{4} `)
	podMount  = regexp.MustCompile(`^mount .*/(pods|sandboxes|k8s\.io|netns)/`)
)

// Scrub removes what describes the host rather than the lab: its IDs and its kernel's
// version, its own mounts and tools, and the path of the checkout.
func Scrub(s *evidence.Snapshot) {
	edit(s, func(a *evidence.Answer) {
		for i, object := range a.Objects {
			if node, ok := object.(*corev1.Node); ok {
				node = node.DeepCopy()
				info := &node.Status.NodeInfo
				info.MachineID, info.SystemUUID, info.BootID, info.KernelVersion = "", "", "", ""
				a.Objects[i] = node
			}
		}
		var kubelet string
		a.Capture = filterCapture(labScript.ReplaceAllString(a.Capture, "test/e2e/lab "), func(line string) bool {
			switch words := strings.Split(line, " "); {
			case words[0] == "kubelet":
				kubelet = words[1]
			case words[0] == "tool":
				return strings.HasSuffix(line, "/ctr")
			case words[0] == "mount" && words[1] == kubelet:
				return labMount.MatchString(words[6])
			}
			return true
		})
	})
}

// Abridge removes a node's log lines and mounts that are about other pods than those with
// these UIDs. All faults share a few nodes, so that would be a megabyte in each recording.
func Abridge(s *evidence.Snapshot, uids []string) {
	ours := func(line string) bool {
		return slices.ContainsFunc(uids, func(uid string) bool { return strings.Contains(line, uid) })
	}
	aboutOthers := func(line string) bool { return anyUID.MatchString(line) && !ours(line) }
	for _, q := range s.Queries() {
		if a, _ := s.Lookup(q); q.Verb == evidence.KubeletLog && a.Log != nil {
			log := *a.Log
			log.Lines = slices.DeleteFunc(slices.Clone(log.Lines), func(l evidence.LogLine) bool { return aboutOthers(l.Text) })
			a.Log = &log
			s.Add(map[evidence.Query]evidence.Answer{q: a})
		}
	}
	edit(s, func(a *evidence.Answer) {
		keepRecord := true
		a.Capture = filterCapture(a.Capture, func(line string) bool {
			if logRecord.MatchString(line) {
				keepRecord = !aboutOthers(line)
			}
			if strings.HasPrefix(line, "log ") {
				return keepRecord
			}
			return !podMount.MatchString(line) || ours(line)
		})
	})
}

// PodUIDs lists the pods of a snapshot that are in the namespaces for which owns is true.
func PodUIDs(s *evidence.Snapshot, owns func(namespace string) bool) (uids []string) {
	for _, q := range s.Queries() {
		a, _ := s.Lookup(q)
		for _, object := range a.Objects {
			if pod, ok := object.(*corev1.Pod); ok && pod.UID != "" && owns(pod.Namespace) {
				uids = append(uids, string(pod.UID))
			}
		}
	}
	return uids
}

func edit(s *evidence.Snapshot, change func(*evidence.Answer)) {
	answers := map[evidence.Query]evidence.Answer{}
	for _, q := range s.Queries() {
		a, _ := s.Lookup(q)
		a.Objects = slices.Clone(a.Objects)
		change(&a)
		answers[q] = a
	}
	s.Add(answers)
}

// filterCapture keeps some lines of a capture, and corrects the count on its last line.
func filterCapture(capture string, keep func(line string) bool) string {
	lines := strings.Split(strings.TrimSpace(capture), "\n")
	if len(lines) < 2 {
		return capture
	}
	var kept []string
	for _, line := range lines[1 : len(lines)-1] {
		if keep(line) {
			kept = append(kept, line)
		}
	}
	return fmt.Sprintf("%s\n%s\npodcause-capture end %d\n", lines[0], strings.Join(kept, "\n"), len(kept))
}
