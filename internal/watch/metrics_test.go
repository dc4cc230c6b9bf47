package watch

import (
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/podcause/podcause/report"
)

func TestMetrics(t *testing.T) {
	pod := func(namespace, name, container string) report.Affected {
		return report.Affected{Ref: report.Ref{Kind: "Pod", Namespace: namespace, Name: name}, Container: container}
	}
	r := &report.Report{Complete: true, Scanned: report.Scanned{Pods: 9}, Gaps: []report.Gap{{}}, Incidents: []report.Incident{
		{ID: "a", Cause: "oom-killed", Severity: report.Error, Affected: []report.Affected{pod("shop", "db", "one"), pod("shop", "db", "two"), pod("web", "ui", "")}},
		{ID: "b", Cause: "oom-killed", Severity: report.Error, Affected: []report.Affected{pod("shop", "api", "")}},
		{ID: "c", Cause: "finalizer-pending", Severity: report.Warning, Affected: []report.Affected{{Ref: report.Ref{Kind: "Namespace", Name: "old"}}}},
	}}
	const want = `
# HELP podcause_affected_pods Pods in open incidents, by the incident's cause.
# TYPE podcause_affected_pods gauge
podcause_affected_pods{cause="finalizer-pending",namespace="old",severity="warning"} 0
podcause_affected_pods{cause="oom-killed",namespace="shop",severity="error"} 2
podcause_affected_pods{cause="oom-killed",namespace="web",severity="error"} 1
# HELP podcause_gaps Things that could not be checked. The report lists them.
# TYPE podcause_gaps gauge
podcause_gaps 1
# HELP podcause_incidents Open incidents. An incident that affects several namespaces is counted in each.
# TYPE podcause_incidents gauge
podcause_incidents{cause="finalizer-pending",namespace="old",severity="warning"} 1
podcause_incidents{cause="oom-killed",namespace="shop",severity="error"} 2
podcause_incidents{cause="oom-killed",namespace="web",severity="error"} 1
# HELP podcause_ready 1 if the other metrics are up to date, otherwise 0.
# TYPE podcause_ready gauge
podcause_ready 1
# HELP podcause_watched_pods Pods that are being watched.
# TYPE podcause_watched_pods gauge
podcause_watched_pods 9
`
	if err := testutil.CollectAndCompare(collector(func() *report.Report { return r }), strings.NewReader(want)); err != nil {
		t.Error(err)
	}
}
