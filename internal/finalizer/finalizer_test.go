package finalizer

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestLookup(t *testing.T) {
	for name, owner := range map[string]string{
		"batch.kubernetes.io/job-tracking":                                      "the Job controller",
		"cephcluster.ceph.rook.io":                                              "Rook",
		"controller.cattle.io/namespace-auth":                                   "Rancher",
		"controller.cattle.io/other":                                            "a controller built on Rancher's libraries",
		"snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection":    "the snapshot controller",
		"provisioner.storage.kubernetes.io/volumesnapshot-as-source-protection": "the CSI driver's controller",
		"longhornXio": "",
	} {
		if known, _ := Lookup(name); known.Name != owner {
			t.Errorf("%s belongs to %q, want %q", name, known.Name, owner)
		}
	}
}

func TestFit(t *testing.T) {
	for _, tc := range []struct {
		finalizer, manager, workload string
		want                         Fit
	}{
		{"kueue.x-k8s.io/managed", "", "prod-kueue-controller-manager", Named},
		{"acme.io/x", "vault_sync", "vault-sync", Named},
		{"backup.acme.io/x", "manager", "backup-controller-manager", Resembles},
		{"backup.acme.io/x", "manager", "backup-web", NoFit},
		{"backup.acme.io/x", "manager", "manager", NoFit},
		{"other.acme.io/x", "kubectl-patch", "backup-operator", NoFit},
	} {
		c := Clues{Finalizer: tc.finalizer, Manager: tc.manager}
		c.Known, _ = Lookup(tc.finalizer)
		if got := c.Fit(&metav1.ObjectMeta{Name: tc.workload}); got != tc.want {
			t.Errorf("%+v: got %d", tc, got)
		}
	}
}
