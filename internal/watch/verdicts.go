package watch

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/report"
)

// verdicts is what a look found, in the ledger's terms.
type verdicts struct {
	incidents []report.Incident
	gaps      []report.Gap
	// about holds the objects that were looked at, and whether each still looked troubled.
	about map[report.Ref]bool
	// leaving holds those of them that are being deleted.
	leaving map[report.Ref]bool
	// via names, for each affected object, the watched one through which it was found.
	via map[report.Ref]report.Ref
	// shaky is set when the server failed to give something that a cause may rest on.
	shaky bool
}

func (l *look) verdicts(m *mirror) verdicts {
	v := verdicts{about: map[report.Ref]bool{}, leaving: map[report.Ref]bool{}, via: map[report.Ref]report.Ref{}}
	// What has gone meanwhile must not come back.
	left := map[report.Ref]bool{}
	owned := map[report.Ref]report.Ref{}
	for ref, object := range l.objects {
		now, exists := m.find(ref)
		if left[ref] = !exists || object != nil && now != nil && now.GetUID() != object.GetUID(); left[ref] {
			continue
		}
		v.leaving[ref] = now != nil && now.GetDeletionTimestamp() != nil
		if v.about[ref] = object != nil; object != nil && ref.Kind != evidence.Pods.Kind {
			if link := metav1.GetControllerOfNoCopy(object); link != nil {
				owned[evidence.Type{APIVersion: link.APIVersion, Kind: link.Kind}.Ref(ref.Namespace, link.Name)] = ref
			}
		}
	}
	if l.result.Report == nil {
		return v
	}
	v.gaps, v.shaky = l.result.Report.Gaps, shaky(l.result.Snapshot)
	for _, in := range l.result.Report.Incidents {
		in.Affected = slices.DeleteFunc(slices.Clone(in.Affected), func(a report.Affected) bool { return left[a.Ref] })
		host, found := v.hostOf(&in, owned)
		// The mirror may hold on to a pod that has become sound by age, which nothing looks at any more.
		troubled := func(a report.Affected) bool {
			object, _ := m.find(a.Ref)
			return object != nil && (a.Kind != evidence.Pods.Kind || suspect(object, l.clock()))
		}
		if host.Kind == evidence.Nodes.Kind {
			// A drain is blocked by sound pods. The others have verdicts of their own, which this look did not seek.
			in.Affected = slices.DeleteFunc(in.Affected, func(a report.Affected) bool { return troubled(a) && !v.about[a.Ref] })
		}
		if in.Severity == report.Info || !found || len(in.Affected) == 0 {
			continue
		}
		v.incidents = append(v.incidents, in)
		for _, a := range in.Affected {
			v.via[a.Ref] = host
			if own, ok := v.watched(a, owned); ok {
				v.via[a.Ref] = own
			} else if troubled(a) {
				v.via[a.Ref] = a.Ref
			}
		}
	}
	return v
}

// watched finds the object of this look that stands for an affected one: itself, or the ReplicaSet of a Deployment.
func (v verdicts) watched(a report.Affected, owned map[report.Ref]report.Ref) (report.Ref, bool) {
	if _, ok := v.about[a.Ref]; ok {
		return a.Ref, true
	}
	ref, ok := owned[a.Ref]
	return ref, ok
}

// hostOf picks the object of this look that led to an incident.
func (v verdicts) hostOf(in *report.Incident, owned map[report.Ref]report.Ref) (report.Ref, bool) {
	for _, a := range in.Affected {
		if ref, ok := v.watched(a, owned); ok {
			return ref, true
		}
	}
	for _, a := range in.Affected {
		if node := evidence.Nodes.Ref("", a.Node); v.about[node] {
			return node, true
		}
	}
	return report.Ref{}, false
}

// gapsOf leaves out the gaps in the namespaces of the look's other incidents.
func (v verdicts) gapsOf(in *report.Incident) []report.Gap {
	elsewhere := map[string]bool{}
	for ref := range v.about {
		elsewhere[ref.Namespace] = true
	}
	for _, a := range in.Affected {
		delete(elsewhere, a.Namespace)
	}
	return slices.DeleteFunc(append([]report.Gap{}, v.gaps...), func(gap report.Gap) bool {
		_, namespace, found := strings.Cut(gap.What, " in ")
		return found && elsewhere[namespace]
	})
}

// shaky leaves out what may fail for good: a refusal, a kubelet, or an API served from elsewhere.
func shaky(s *evidence.Snapshot) bool {
	return slices.ContainsFunc(s.Queries(), func(q evidence.Query) bool {
		a, _ := s.Lookup(q)
		_, builtIn := evidence.ResourceOf(q.Type)
		read := q.Verb == evidence.Get || q.Verb == evidence.List || q.Verb == evidence.Index || q.Verb == evidence.EventsOf
		return read && builtIn && q.Type != evidence.PodMetrics.Type &&
			a.State == evidence.Unknown && a.Why != evidence.Forbidden && a.Why != investigate.OutOfRounds
	})
}
