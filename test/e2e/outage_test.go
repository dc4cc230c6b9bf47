//go:build e2e

package e2e

import (
	"testing"
	"time"
)

// outages holds the faults that reach the whole cluster or do not last, with the steps
// that begin each one after its file is applied, and those that end it.
var outages = map[string]struct {
	begin, end func(*faultEnv)
	// pods are diagnosed as soon as begin returns. Without them, the test waits for the fault and diagnoses its namespace.
	pods []string
}{
	"dead-api": {begin: deleteBehindDeadAPI, end: func(s *faultEnv) { s.kubectl("delete", "apiservice/v1beta1.gauges.example.com") }},
	"no-dns":   {begin: stopDNS, end: restoreDNS},
	"named": {
		begin: awaitEarlyStates, end: func(s *faultEnv) { s.kubectl("delete", "pod", "--all", "--force") },
		pods: []string{"migrating", "warming", "erring", "relapsed", "leaving"},
	},
}

func testOutages(t *testing.T) {
	for _, f := range outageFaults {
		t.Run(f.Name, func(t *testing.T) {
			s := envFor(t, f)
			defer func() {
				after := envFor(t, f)
				outages[f.Name].end(after)
				must(t, after.err)
			}()
			s.createNamespace()
			s.apply()
			outages[f.Name].begin(s)
			must(t, s.err)
			targets := append([]string{"-n", f.Name}, outages[f.Name].pods...)
			if outages[f.Name].pods == nil {
				targets = []string{"namespace/" + f.Name}
				must(t, waitForFault(s.ctx, f))
			}
			saved := snapshotPath(t)
			failOn(t, f.Check(admin(t).diagnose(append(targets, "--save", saved)...)))
			saveRecording(t, saved, f.Name)
		})
	}
}

func deleteBehindDeadAPI(s *faultEnv) {
	namespace := "namespace/" + s.fault.Name
	s.kubectl("delete", namespace, "--wait=false")
	s.wait("condition=NamespaceDeletionDiscoveryFailure", namespace)
	s.kubectl("patch", "configmap/anchor", "-p", `{"metadata":{"finalizers":null}}`)
	s.awaitOverdue(namespace)
}

func awaitEarlyStates(s *faultEnv) {
	events := func(pod string) []string {
		return []string{"get", "events", "--field-selector=involvedObject.name=" + pod}
	}
	s.await("applying", "logs", "migrating", "-c", "migrate")
	s.wait("jsonpath={.status.initContainerStatuses[0].state.running}", "pod/migrating")
	s.await("connection refused", events("warming")...)
	s.await("statuscode: 500", events("erring")...)
	s.wait("jsonpath={.status.containerStatuses[0].restartCount}=1", "pod/relapsed")
	s.wait("jsonpath={.status.containerStatuses[0].state.running}", "pod/warming", "pod/erring", "pod/relapsed")
	s.wait("jsonpath={.status.containerStatuses[0].state.terminated}", "pod/leaving")
	s.wait("jsonpath={.status.containerStatuses[1].state.running}", "pod/leaving")
	// Times are kept in whole seconds, and the crash must be seen to come first.
	if ended, err := time.Parse(time.RFC3339, s.field("pod/leaving", ".status.containerStatuses[0].state.terminated.finishedAt")); err == nil {
		time.Sleep(time.Until(ended.Add(2 * time.Second)))
	}
	s.delete("leaving")
}

func stopDNS(s *faultEnv) {
	s.kubectl("-n", "kube-system", "scale", "deployment/coredns", "--replicas=0")
	s.await("pods=0", "-n", "kube-system", "get", "pod", "-l", "k8s-app=kube-dns", "-o", "go-template=pods={{len .items}}")
	s.applyLate()
}

func restoreDNS(s *faultEnv) {
	s.kubectl("-n", "kube-system", "scale", "deployment/coredns", "--replicas=1")
	s.await(rolledOut, "-n", "kube-system", "rollout", "status", "deployment/coredns", "--watch=false")
	s.kubectl("delete", "namespace", s.fault.Name, "--wait=false")
}
