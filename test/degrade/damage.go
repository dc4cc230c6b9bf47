package degrade

import (
	"math/rand/v2"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

type degrader struct {
	*rand.Rand
	snapshot *evidence.Snapshot
	asked    []evidence.Query
	// done describes each damage, and refused is set if one of them was a lack of permission.
	done    []string
	refused bool
}

// degrade damages one answer, or every answer of its kind. It picks the kind first, so that the rare ones get their turn.
func (s *degrader) degrade() {
	type kind struct {
		evidence.Verb
		evidence.Type
	}
	var kinds []kind
	for _, q := range s.asked {
		kinds = append(kinds, kind{q.Verb, q.Type})
	}
	kinds = slices.Compact(kinds)
	chosen := kinds[s.IntN(len(kinds))]
	queries := slices.DeleteFunc(slices.Clone(s.asked), func(q evidence.Query) bool { return kind{q.Verb, q.Type} != chosen })
	what := "every " + string(chosen.Verb) + " " + chosen.Kind
	if s.IntN(3) == 0 {
		queries = queries[s.IntN(len(queries)):][:1]
		what = strings.Join([]string{string(chosen.Verb), chosen.Kind, queries[0].Name, queries[0].Node}, " ")
	}
	methods := []struct {
		name   string
		damage func(evidence.Query, evidence.Answer) evidence.Answer
	}{{"hid", s.hide}, {"refused", s.refuse}, {"cut", s.cut}, {"garbled", s.garble}}
	method := methods[s.IntN(len(methods))]
	damaged := map[evidence.Query]evidence.Answer{}
	for _, q := range queries {
		a, _ := s.snapshot.Lookup(q)
		a.Owned = false
		damaged[q] = method.damage(q, a)
	}
	s.snapshot.Add(damaged)
	s.done = append(s.done, method.name+" "+what)
}

func (*degrader) hide(evidence.Query, evidence.Answer) evidence.Answer {
	return evidence.Answer{Why: evidence.TimedOut}
}

func (s *degrader) refuse(evidence.Query, evidence.Answer) evidence.Answer {
	s.refused = true
	return evidence.Answer{Why: evidence.Forbidden}
}

func randomHalf[T any](s *degrader, items []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(T) bool { return s.IntN(2) == 0 })
}

// cut drops a part, as each kind of evidence really loses one.
func (s *degrader) cut(q evidence.Query, a evidence.Answer) evidence.Answer {
	switch {
	// Events expire, and nothing says that they did.
	case q.Verb == evidence.EventsOf:
		a.Objects = randomHalf(s, a.Objects)
	case a.Log != nil && len(a.Log.Lines) > 0:
		log := evidence.Log{Lines: a.Log.Lines[1+s.IntN(len(a.Log.Lines)):], Cut: true}
		a.Log = &log
	case a.Capture != "":
		a.Capture = a.Capture[:s.IntN(len(a.Capture))]
	case q.Verb == evidence.Get:
		return s.hide(q, a)
	default:
		return evidence.Answer{Why: evidence.TimedOut, Objects: randomHalf(s, a.Objects), Types: randomHalf(s, a.Types), Scanned: a.Scanned}
	}
	return a
}

// garble makes free text unreadable, as a wording that no rule knows would be.
func (s *degrader) garble(_ evidence.Query, a evidence.Answer) evidence.Answer {
	if a.Log != nil {
		log := *a.Log
		log.Lines = slices.Clone(log.Lines)
		for i := range log.Lines {
			s.scramble(&log.Lines[i].Text)
		}
		a.Log = &log
	}
	if a.DryRun != nil {
		run := *a.DryRun
		s.scramble(&run.Message)
		a.DryRun = &run
	}
	if lines := strings.Split(a.Capture, "\n"); len(lines) > 1 {
		for range 1 + len(lines)/10 {
			s.scramble(&lines[s.IntN(len(lines))])
		}
		a.Capture = strings.Join(lines, "\n")
	}
	a.Objects = slices.Clone(a.Objects)
	for i, object := range a.Objects {
		switch object := object.(type) {
		case *corev1.Event:
			event := object.DeepCopy()
			s.scramble(&event.Message)
			a.Objects[i] = event
		case *corev1.Pod:
			a.Objects[i] = s.garblePod(object.DeepCopy())
		}
	}
	return a
}

func (s *degrader) garblePod(pod *corev1.Pod) *corev1.Pod {
	s.scramble(&pod.Status.Message)
	for i := range pod.Status.Conditions {
		s.scramble(&pod.Status.Conditions[i].Message)
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		for _, state := range []corev1.ContainerState{c.State, c.LastTerminationState} {
			if state.Waiting != nil {
				s.scramble(&state.Waiting.Message)
			}
			if state.Terminated != nil {
				s.scramble(&state.Terminated.Message)
			}
		}
	}
	return pod
}

// scramble turns every other text to noise of the same length.
func (s *degrader) scramble(text *string) {
	if s.IntN(2) == 0 {
		*text = strings.Map(func(rune) rune { return rune("qxzjkvw "[s.IntN(8)]) }, *text)
	}
}
