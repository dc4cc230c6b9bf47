package files

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/source/paste"
	"github.com/podcause/podcause/internal/source/sink"
)

const (
	maxTailBytes = 256 << 10
	// spareBytes bounds the logs of pods that are healthy, or have not been read yet.
	spareBytes          = 48 << 20
	lineBytes           = 40
	maxUnattributedLogs = 32
	maxLogs             = 100_000
)

var errUnrecognised = errors.New("podcause recognises nothing in this file")

type logs struct {
	byOwner map[sink.LogKey]evidence.Log
	spare   int
	// swept is how many pods had been read when logs were last dropped.
	swept int
}

// unattributedLog is a text in which nothing was recognised.
type unattributedLog struct {
	member member
	lines  []evidence.LogLine
	// fault is why it is not JSON, if it starts like that.
	fault error
	// plain is set when it is known to be a log, by its lines or by its name.
	plain bool
	// line is the first that may hide a pod.
	line int
}

func tailOf(lines []evidence.LogLine) (log evidence.Log, size int) {
	from := len(lines)
	for from > 0 && len(lines)-from < sink.TailLines && size < maxTailBytes {
		from--
		size += len(lines[from].Text) + lineBytes
	}
	return evidence.Log{Lines: slices.Clone(lines[from:]), Cut: from > 0}, size
}

// add reports false if it had no memory left for a log that may be needed.
func (s *logs) add(of sink.LogKey, lines []evidence.LogLine, p *pods) bool {
	if len(s.byOwner) >= maxLogs {
		return false
	}
	log, size := tailOf(lines)
	if held, known := p.byName[types.NamespacedName{Namespace: of.Namespace, Name: of.Pod}]; !held.suspect {
		if s.spare > spareBytes && len(p.byName) > s.swept {
			s.sweep(p)
		}
		if s.spare > spareBytes {
			return known
		}
		s.spare += size
	}
	s.byOwner[of] = log
	return true
}

// sweep drops the logs of pods that have turned out to be healthy.
func (s *logs) sweep(p *pods) {
	s.spare, s.swept = 0, len(p.byName)
	for of, log := range s.byOwner {
		switch held, known := p.byName[types.NamespacedName{Namespace: of.Namespace, Name: of.Pod}]; {
		case !known:
			_, size := tailOf(log.Lines)
			s.spare += size
		case !held.suspect:
			delete(s.byOwner, of)
		}
	}
}

// attachLogs gives each log its pod and container, where the reader could not.
func (s *store) attachLogs() {
	byName := map[string][]types.NamespacedName{}
	for of := range s.logs.byOwner {
		if of.Namespace == "" || of.Pod == "" {
			byName[of.Pod] = nil
		}
	}
	for key := range s.pods.byName {
		for _, name := range []string{key.Name, ""} {
			if others, wanted := byName[name]; wanted && len(others) < 2 {
				byName[name] = append(others, key)
			}
		}
	}
	order := func(a, b sink.LogKey) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Container, b.Container),
			cmp.Compare(strconv.FormatBool(a.Previous), strconv.FormatBool(b.Previous)))
	}
	for _, of := range slices.SortedFunc(maps.Keys(s.logs.byOwner), order) {
		key := types.NamespacedName{Namespace: of.Namespace, Name: of.Pod}
		if candidates := byName[of.Pod]; len(candidates) == 1 && (of.Namespace == "" || of.Pod == "") {
			key = candidates[0]
		}
		held, known := s.pods.byName[key]
		if pod := held.pod(); pod != nil {
			log := s.logs.byOwner[of]
			delete(s.logs.byOwner, of)
			s.logs.byOwner[ownerIn(pod, of)] = log
		} else if !known && !s.isComplete(evidence.Pods.Type, of.Namespace) {
			s.Limit(evidence.Limit{
				What: "the pod that the log of " + cmp.Or(of.Pod, "an unnamed pod") + " belongs to", Why: "the log matches no pod in the files, or more than one",
				HidesPods: len(byName[of.Pod]) == 0 || of.Namespace != "" && of.Pod != "",
			})
		}
	}
}

func ownerIn(pod *corev1.Pod, of sink.LogKey) sink.LogKey {
	has := func(name string) bool {
		return slices.ContainsFunc(podstate.Containers(pod), func(c podstate.Container) bool { return c.Name == name })
	}
	of.Namespace, of.Pod = pod.Namespace, pod.Name
	switch {
	case of.Container == "" && len(pod.Spec.Containers) > 0:
		// This is the container that kubectl logs picks.
		of.Container = cmp.Or(pod.Annotations["kubectl.kubernetes.io/default-container"], pod.Spec.Containers[0].Name)
	case of.Previous && !has(of.Container) && has(of.Container+"-previous"):
		of.Container, of.Previous = of.Container+"-previous", false
	}
	return of
}

// attachUnattributed takes a text as the log of the only pod. That is a guess, which is no ground for an all-clear unless the text is plainly a log.
func (s *store) attachUnattributed(bare unattributedLog) error {
	var pod *corev1.Pod
	for _, held := range s.pods.byName {
		if len(s.pods.byName) > 1 {
			break
		}
		pod = held.pod()
	}
	if pod == nil {
		return cmp.Or(bare.fault, fmt.Errorf("%w; if the file is a log, give it with only its own pod, or start it with the line `$ kubectl logs POD`", errUnrecognised))
	}
	if well := podstate.Ready(pod) || pod.Status.Phase == corev1.PodSucceeded; well && !bare.plain {
		s.Limit(paste.UnreadFrom(bare.member.name, bare.line))
	}
	file := strings.ToLower(path.Base(strings.ReplaceAll(bare.member.name, `\`, "/")))
	container, ok := containerOf(pod, file)
	if !ok && bare.plain && !podstate.Suspect(pod, time.Time{}) {
		return nil
	} else if !ok {
		return fmt.Errorf("the file may be the log of any container of pod %s; start the file with the line `$ kubectl logs %[1]s -c CONTAINER`", pod.Name)
	}
	// It stands for both runs, unless another file is plainly the other one.
	for _, previous := range []bool{false, true} {
		of := sink.LogKey{Namespace: pod.Namespace, Pod: pod.Name, Container: container, Previous: previous}
		if _, held := s.logs.byOwner[of]; !held || previous == strings.Contains(file, "prev") {
			s.logs.byOwner[of], _ = tailOf(bare.lines)
		}
	}
	return nil
}

// containerOf picks the only container, the one that the file is named after, or the one that is failing.
func containerOf(pod *corev1.Pod, file string) (string, bool) {
	stem, _, _ := strings.Cut(file, ".")
	for _, test := range []func(podstate.Container) bool{
		func(podstate.Container) bool { return true },
		func(c podstate.Container) bool {
			return c.Name != pod.Name && (stem == c.Name || stem == c.Name+"-previous")
		},
		func(c podstate.Container) bool {
			return !c.Status.Ready && c.LastRun() != nil && c.LastRun().ExitCode != 0
		},
		func(c podstate.Container) bool { return !c.Status.Ready && c.Status.RestartCount > 0 },
		func(c podstate.Container) bool { return !c.Status.Ready && c.Status.State.Running != nil },
		func(c podstate.Container) bool { return c.Status.RestartCount > 0 },
		func(c podstate.Container) bool {
			return len(pod.Spec.Containers) == 1 && c.Name == pod.Spec.Containers[0].Name
		},
	} {
		if fit := slices.DeleteFunc(podstate.Containers(pod), func(c podstate.Container) bool { return !test(c) }); len(fit) == 1 {
			return fit[0].Name, true
		}
	}
	return "", false
}

// logOf finds a log. While a container is not running, its other log is of the
// same run or of the one before it in the loop, and serves as well.
func (s *store) logOf(q evidence.Query) (evidence.Log, bool) {
	of := sink.LogKey{Namespace: q.Namespace, Pod: q.Name, Container: q.Container, Previous: q.Previous}
	log, held := s.logs.byOwner[of]
	pod := s.pods.byName[types.NamespacedName{Namespace: q.Namespace, Name: q.Name}].pod()
	if held || pod == nil {
		return log, held
	}
	for _, c := range podstate.Containers(pod) {
		if c.Name == q.Container && c.Status.State.Running == nil && c.LastRun() != nil {
			of.Previous = !of.Previous
			log, held = s.logs.byOwner[of]
		}
	}
	return log, held
}
