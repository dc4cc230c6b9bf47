package watch

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

// verdicts is what a diagnosis found, in the form that the tracker needs.
type verdicts struct {
	incidents []report.Incident
	gaps      []report.Gap
	// diagnosed holds the objects that were diagnosed, and whether each still seemed to be in trouble.
	diagnosed map[report.Ref]bool
	// deleting holds those of them that are being deleted.
	deleting map[report.Ref]bool
	// via names, for each affected object, the watched one through which it was found.
	via map[report.Ref]report.Ref
	// unreliable is set when the server failed to give something that a cause may depend on.
	unreliable bool
}

func (d *diagnosis) verdicts(c *cache) verdicts {
	v := verdicts{diagnosed: map[report.Ref]bool{}, deleting: map[report.Ref]bool{}, via: map[report.Ref]report.Ref{}}
	// What has gone meanwhile must not come back.
	left := map[report.Ref]bool{}
	owned := map[report.Ref]report.Ref{}
	for ref, object := range d.objects {
		now, exists := c.find(ref)
		if left[ref] = !exists || object != nil && now != nil && now.GetUID() != object.GetUID(); left[ref] {
			continue
		}
		v.deleting[ref] = now != nil && now.GetDeletionTimestamp() != nil
		if v.diagnosed[ref] = object != nil; object != nil && ref.Kind != evidence.Pods.Kind {
			if link := metav1.GetControllerOfNoCopy(object); link != nil {
				owned[evidence.Type{APIVersion: link.APIVersion, Kind: link.Kind}.Ref(ref.Namespace, link.Name)] = ref
			}
		}
	}
	if d.result.Report == nil {
		return v
	}
	v.gaps, v.unreliable = d.result.Report.Gaps, unreliable(d.result.Snapshot)
	for _, in := range d.result.Report.Incidents {
		in.Affected = slices.DeleteFunc(slices.Clone(in.Affected), func(a report.Affected) bool { return left[a.Ref] })
		leader, found := v.leadingObject(&in, owned)
		// The cache may hold on to a pod that has become healthy by age, which is no longer diagnosed.
		troubled := func(a report.Affected) bool {
			object, _ := c.find(a.Ref)
			return object != nil && (a.Kind != evidence.Pods.Kind || suspect(object, d.clock()))
		}
		if leader.Kind == evidence.Nodes.Kind {
			// A drain is blocked by healthy pods. The others have verdicts of their own, which this diagnosis did not seek.
			in.Affected = slices.DeleteFunc(in.Affected, func(a report.Affected) bool { return troubled(a) && !v.diagnosed[a.Ref] })
		}
		if in.Severity == report.Info || !found || len(in.Affected) == 0 {
			continue
		}
		v.incidents = append(v.incidents, in)
		for _, a := range in.Affected {
			v.via[a.Ref] = leader
			if own, ok := v.watched(a, owned); ok {
				v.via[a.Ref] = own
			} else if troubled(a) {
				v.via[a.Ref] = a.Ref
			}
		}
	}
	return v
}

// watched finds the object of this diagnosis that stands for an affected one: itself, or the ReplicaSet of a Deployment.
func (v verdicts) watched(a report.Affected, owned map[report.Ref]report.Ref) (report.Ref, bool) {
	if _, ok := v.diagnosed[a.Ref]; ok {
		return a.Ref, true
	}
	ref, ok := owned[a.Ref]
	return ref, ok
}

// leadingObject picks the object of this diagnosis that led to an incident.
func (v verdicts) leadingObject(in *report.Incident, owned map[report.Ref]report.Ref) (report.Ref, bool) {
	for _, a := range in.Affected {
		if ref, ok := v.watched(a, owned); ok {
			return ref, true
		}
	}
	for _, a := range in.Affected {
		if node := evidence.Nodes.Ref("", a.Node); v.diagnosed[node] {
			return node, true
		}
	}
	return report.Ref{}, false
}

// gapsOf leaves out the gaps in the namespaces of the diagnosis's other incidents.
func (v verdicts) gapsOf(in *report.Incident) []report.Gap {
	elsewhere := map[string]bool{}
	for ref := range v.diagnosed {
		elsewhere[ref.Namespace] = true
	}
	for _, a := range in.Affected {
		delete(elsewhere, a.Namespace)
	}
	return slices.DeleteFunc(append([]report.Gap{}, v.gaps...), func(gap report.Gap) bool { return gap.Namespace != "" && elsewhere[gap.Namespace] })
}

// unreliable reports whether a read failed that should work on a retry. It ignores what may fail for good:
// a refusal, a kubelet, or an aggregated API.
func unreliable(s *evidence.Snapshot) bool {
	return slices.ContainsFunc(s.Queries(), func(q evidence.Query) bool {
		a, _ := s.Lookup(q)
		_, builtIn := evidence.ResourceOf(q.Type)
		read := q.Verb == evidence.Get || q.Verb == evidence.List || q.Verb == evidence.Index || q.Verb == evidence.EventsOf
		return read && builtIn && q.Type != evidence.PodMetrics.Type &&
			a.State == evidence.Unknown && a.Why != evidence.Forbidden && a.Why != evidence.OutOfRounds
	})
}
