package diagnose

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/report"
)

// likeness is what replicas that fail alike have in common.
type likeness struct {
	owner             types.UID
	symptom           symptom
	container, reason string
	exitCode          int32
}

func likenessOf(s *subject) (likeness, bool) {
	if s.container == nil || ownerOf(s.pod) == nil {
		return likeness{}, false
	}
	l := likeness{owner: ownerOf(s.pod).UID, symptom: s.symptom, container: s.container.Name}
	if s.symptom == unstartable {
		// A failing pull alternates between two reasons.
		if l.reason, _ = s.container.Waiting(); l.reason == "ErrImagePull" {
			l.reason = "ImagePullBackOff"
		}
	} else if run := s.container.LastRun(); run != nil {
		l.reason, l.exitCode = run.Reason, run.ExitCode
	}
	return l, true
}

const (
	// A group of replicas is examined whole up to wholeGroup. A larger one is
	// judged by its first samples, or by more of them when those disagree.
	wholeGroup  = 5
	samples     = 3
	mostSamples = 10
	// With more groups than manyGroups, one sample has to do for each large one.
	manyGroups = 60
)

func (r *run) examineAll(subjects []*subject) {
	var groups [][]*subject
	index := map[likeness]int{}
	for _, s := range subjects {
		// Several targets can lead to one object.
		if s.pod == nil && slices.ContainsFunc(groups, func(g []*subject) bool { return g[0].ref == s.ref }) {
			continue
		}
		key, replica := likenessOf(s)
		if i, ok := index[key]; ok && replica {
			groups[i] = append(groups[i], s)
			continue
		}
		index[key] = len(groups)
		groups = append(groups, []*subject{s})
	}
	large := 0
	for _, group := range groups {
		if len(group) > wholeGroup {
			large++
		}
	}
	for _, group := range groups {
		if large > manyGroups {
			r.examineReplicas(group, 1)
		} else {
			r.examineReplicas(group, samples)
		}
	}
}

func (r *run) examineReplicas(group []*subject, enough int) {
	var (
		votes   = map[report.Cause]int{}
		model   *verdict
		decided int
	)
	for i, s := range group {
		if len(group) > wholeGroup && (i >= mostSamples || i >= enough && len(votes) <= 1) {
			r.keep(s, r.borrow(s, model, len(votes) > 1))
			continue
		}
		v := r.examine(s)
		r.keep(s, v)
		if v == nil {
			continue
		}
		// A replica whose log could not be read does not outvote one whose log could.
		if v.cause == undetermined {
			model = cmp.Or(model, v)
			continue
		}
		if votes[v.cause.ID]++; votes[v.cause.ID] > decided {
			model, decided = v, votes[v.cause.ID]
		}
	}
}

// borrow gives a replica the verdict of a sampled one.
func (r *run) borrow(s *subject, model *verdict, disputed bool) *verdict {
	if model == nil {
		return nil
	}
	f := *model.Finding
	switch {
	case disputed:
		f.Confidence = report.Possible
	case !f.FromStatus:
		f.Confidence = f.Confidence.AtMost(report.Likely)
	}
	v := r.newPass(s).conclude(&f)
	v.borrowed = true
	return v
}
