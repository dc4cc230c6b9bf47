package objects

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"

	"github.com/podcause/podcause/internal/evidence"
)

var newEvents = evidence.Type{APIVersion: "events.k8s.io/v1", Kind: "Event"}

// stableTypes are the types whose beta versions have the same fields, as far as rules read them.
var stableTypes = []evidence.Type{
	evidence.Pods.Type, evidence.Events.Type, evidence.Nodes.Type, evidence.Services.Type, newEvents,
	evidence.Deployments.Type, evidence.ReplicaSets.Type, evidence.StatefulSets.Type, evidence.DaemonSets.Type,
	evidence.Jobs.Type, evidence.CronJobs.Type, evidence.Budgets.Type, evidence.EndpointSlices.Type, evidence.NetworkPolicies.Type,
}

// currentVersion gives the version that rules ask for in place of an older or a missing one.
func currentVersion(t evidence.Type) evidence.Type {
	for _, s := range stableTypes {
		if strings.EqualFold(s.Kind, t.Kind) && (t.APIVersion == "" || t.GVK().Group == "extensions" || t.GVK().Group == s.GVK().Group) {
			return s
		}
	}
	return t
}

func decodeAs(v value, t evidence.Type) (evidence.Object, error) {
	if t != newEvents {
		object := evidence.NewObject(evidence.Query{Verb: evidence.Get, Type: t})
		return object, v.decode(object)
	}
	var e eventsv1.Event
	err := v.decode(&e)
	core := &corev1.Event{
		ObjectMeta: e.ObjectMeta, InvolvedObject: e.Regarding, Related: e.Related, Type: e.Type, Reason: e.Reason, Message: e.Note,
		Action: e.Action, Source: e.DeprecatedSource, ReportingController: cmp.Or(e.ReportingController, e.DeprecatedSource.Component),
		ReportingInstance: e.ReportingInstance, EventTime: e.EventTime,
		FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp, Count: e.DeprecatedCount,
	}
	if e.Series != nil {
		core.Series = &corev1.EventSeries{Count: e.Series.Count, LastObservedTime: e.Series.LastObservedTime}
	}
	return core, err
}
