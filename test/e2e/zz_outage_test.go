//go:build e2e

package e2e

import (
	"testing"
)

// outages holds the faults that reach the whole cluster, with the steps that begin
// each one after its file is applied, and those that end it.
var outages = map[string]struct{ begin, end func(*scene) }{
	"dead-api": {deleteBehindDeadAPI, func(s *scene) { s.kubectl("delete", "apiservice/v1beta1.gauges.example.com") }},
	"no-dns":   {stopDNS, restoreDNS},
}

func TestOutages(t *testing.T) {
	spoilsLab(t)
	for _, f := range passing {
		t.Run(f.Name, func(t *testing.T) {
			s := stage(t, f)
			defer func() {
				after := stage(t, f)
				outages[f.Name].end(after)
				must(t, after.err)
			}()
			s.createNamespace()
			s.apply()
			outages[f.Name].begin(s)
			must(t, s.err)
			must(t, poll(s.ctx, func() error {
				now, err := observe(s.ctx)
				if err != nil {
					return err
				}
				return now.unripe(f)
			}))
			saved := snapshotPath(t)
			complain(t, f.Check(admin(t).diagnose("namespace/"+f.Name, "--save", saved)))
			keep(t, saved, f.Name)
		})
	}
}

func deleteBehindDeadAPI(s *scene) {
	namespace := "namespace/" + s.fault.Name
	s.kubectl("delete", namespace, "--wait=false")
	s.wait("condition=NamespaceDeletionDiscoveryFailure", namespace)
	s.kubectl("patch", "configmap/anchor", "-p", `{"metadata":{"finalizers":null}}`)
	s.awaitOverdue(namespace)
}

func stopDNS(s *scene) {
	s.kubectl("-n", "kube-system", "scale", "deployment/coredns", "--replicas=0")
	s.await("pods=0", "-n", "kube-system", "get", "pod", "-l", "k8s-app=kube-dns", "-o", "go-template=pods={{len .items}}")
	s.applyLate()
}

func restoreDNS(s *scene) {
	s.kubectl("-n", "kube-system", "scale", "deployment/coredns", "--replicas=1")
	s.await(rolledOut, "-n", "kube-system", "rollout", "status", "deployment/coredns", "--watch=false")
	s.kubectl("delete", "namespace", s.fault.Name, "--wait=false")
}
