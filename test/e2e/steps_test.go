//go:build e2e

package e2e

import "fmt"

// steps holds what is done, after its file is applied, to each fault that needs it.
var steps = map[string]func(*faultEnv){
	"admission":      addWebhooks,
	"chain":          startChain,
	"claims":         deleteClaim,
	"clients":        startClients,
	"cni":            corruptCNICache,
	"csi":            removeCSIPlugin,
	"devices":        removeDRADriver,
	"disk":           freezeDisk,
	"dns":            blockDNS,
	"drain":          beginDrain,
	"finalizers":     addFinalizersAndDelete,
	"fuse":           hangFuse,
	"ghost":          createGhostContainer,
	"gone":           deleteNode,
	"holders":        holdVolumes,
	"kubelet-writes": blockKubeletWrites,
	"leftovers":      orphanBucket,
	"mendable":       breakDeployments,
	"mounts":         holdAttachment,
	"network":        enforcePolicy,
	"one-node":       licenseOneNode,
	"owners":         adoptPods,
	"refused":        exceedQuota,
	"sandbox":        useUpAddresses,
	"term":           blockDeletions,
	"unscheduled":    removeSchedulingGate,
}

// shortLived holds the faults that end by themselves. Their function is run
// before every check, in place of applying the file and waiting for the fault.
var shortLived = map[string]func(*faultEnv){
	"grace": beginShutdowns,
}

func blockDeletions(s *faultEnv) {
	t04, t05 := s.podOf("job-name=t04"), s.podOf("job-name=t05")
	s.podOf("app=t10")
	s.podOf("app=t11")
	s.ready("--all")
	s.kubectl("cordon", "node2")
	s.applyLate()
	s.addFinalizer("t03", "backup-operator", "backup.example.com/snapshot")

	s.on("node1", "setsid -f sleep 1d <%s/key >/dev/null 2>&1", s.volume("t06", "secret", "keys"))
	s.on("node1", "mount --mkdir -t tmpfs stray %s/fuse", s.volume("t07", "empty-dir", "scratch"))
	s.freeze("t08")
	s.on("node1", `id=%s; kill -STOP $(ps -o ppid= -p $(ctr -n k8s.io tasks ls | awk "/^${id##*/}/ {print \$2}"))`,
		s.field("pod/t09", ".status.containerStatuses[0].containerID"))
	s.lab("cut", "node2")
	s.awaitAdmission(t04, "failed calling webhook")
	s.awaitAdmission(t05, "team label")

	s.kubectl("delete", "deployment", "t10", "--cascade=foreground", "--wait=false")
	s.delete("--all")
	s.wait("condition=Ready=Unknown", "node/node2")
}

func beginShutdowns(s *faultEnv) {
	s.kubectl("delete", "pod", "--all", "--force")
	s.apply()
	s.ready("web", "worker")
	s.evict("web")
	s.delete("worker")
	s.await("true", "get", "endpointslices", "-o", "jsonpath={.items[*].endpoints[*].conditions.terminating}")
}

func deleteNode(s *faultEnv) {
	s.ready("stranded")
	s.lab("cut", "node4")
	s.kubectl("delete", "node", "node4")
}

func corruptCNICache(s *faultEnv) {
	s.ready("unplugged")
	s.breakCNIResult("unplugged")
	s.delete("unplugged")
}

func addFinalizersAndDelete(s *faultEnv) {
	s.ready("unarchived", "kept", "unbilled", "licensed")
	s.addFinalizer("unarchived", "archive-operator", "archive.example.com/upload")
	s.addFinalizer("kept", "archive-operator", "archive.example.com/upload")
	s.addFinalizer("unbilled", "billing-operator", "billing.example.com/invoice")
	s.addFinalizer("licensed", "license-operator", "license.example.com/return")
	s.delete("unarchived", "unbilled", "licensed")
	s.await("error finalizing", "logs", "deployment/archive-operator")
	s.await("cannot patch", "logs", "deployment/license-operator")
}

func addWebhooks(s *faultEnv) {
	denied, injected, restored := s.podOf("job-name=denied"), s.podOf("job-name=injected"), s.podOf("job-name=restored")
	s.ready("--all")
	s.applyLate()
	s.awaitAdmission(denied, "change freeze")
	s.awaitAdmission(injected, "may not add or remove containers")
	s.await("job-tracking", "patch", "pod", restored, "--dry-run=server", "--type=merge",
		"-p", `{"metadata":{"finalizers":null}}`, "-o", "go-template={{.metadata.finalizers}}")
	s.delete(denied, injected, restored)
}

func blockKubeletWrites(s *faultEnv) {
	s.ready("--all")
	s.applyLate()
	s.await("failed calling webhook", "delete", "pod", "undeletable", "--dry-run=server", "--wait=false")
	s.awaitAdmission("unreported", "failed calling webhook", "--subresource=status")
	s.evict("undeletable")
	s.delete("unreported", "compliant")
}

func beginDrain(s *faultEnv) {
	s.wait("jsonpath={.status.currentHealthy}=1", "poddisruptionbudgets", "--all")
	s.kubectl("cordon", "node3")
	s.awaitEviction(s.podOf("app=quorum"), "disruption budget")
}

// enforcePolicy does what a network plugin would for policy accountants-only.
func enforcePolicy(s *faultEnv) {
	s.ready("ledger", "accountant")
	rule := fmt.Sprintf("iptables -w -I FORWARD -p tcp -d %s", s.field("pod/ledger", ".status.podIP"))
	s.on("node3", "%s -j DROP; %[1]s --dport 8080 -s %s -j ACCEPT", rule, s.field("pod/accountant", ".status.podIP"))
	s.applyLate()
}

func adoptPods(s *faultEnv) {
	s.kubectl("create", "job", "nightly-1", "--from=cronjob/nightly")
	s.awaitPipe("widget.example.com/gadget", `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"gadget"}}`, "apply", "-f", "-")
	s.kubectl("patch", "pod", "gadget-0", "-p", fmt.Sprintf(
		`{"metadata":{"ownerReferences":[{"apiVersion":"example.com/v1","kind":"Widget","name":"gadget","uid":%q,"controller":true}]}}`,
		s.field("widgets.example.com/gadget", ".metadata.uid")))
}

func removeSchedulingGate(s *faultEnv) {
	s.kubectl("patch", "pod", "admitted", "--type=json", "-p", `[{"op":"remove","path":"/spec/schedulingGates"}]`)
}
