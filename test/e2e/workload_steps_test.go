//go:build e2e

package e2e

// startChain starts the pods after the Services, so that they get the injected variables.
func startChain(s *faultEnv) {
	s.await("serviceaccount/default", "get", "serviceaccounts", "-o", "name", "-n", "chain-data")
	s.applyLate()
}

func startClients(s *faultEnv) {
	s.ready("postgres", "redis")
	s.applyLate()
}

// blockDNS does what a network plugin would for policy orders-only.
func blockDNS(s *faultEnv) {
	s.ready("orders")
	s.applyLate()
	s.wait("jsonpath={.status.podIP}", "pod/walled")
	s.on("node6", "iptables -w -t raw -I PREROUTING -s %s -d 10.96.0.10 -j DROP", s.field("pod/walled", ".status.podIP"))
}

func breakDeployments(s *faultEnv) {
	s.ready("orders")
	s.applyLate()
	s.wait("condition=Available", "deployment/renamed")
	s.kubectl("patch", "deployment/renamed", "--type=json", "-p",
		`[{"op":"replace","path":"/spec/template/spec/containers/0/env/0/name","value":"SECRET_KEYBASE"}]`)
}

func licenseOneNode(s *faultEnv) {
	s.on("node1", "mkdir -p /run/licence; touch /run/licence/key")
	s.applyLate()
}

func exceedQuota(s *faultEnv) {
	s.wait("jsonpath={.status.hard.pods}=1", "resourcequota/one-pod")
	s.applyLate()
	s.podOf("app=over-quota")
	s.await("exceeded quota", "get", "deployment/over-quota", "-o", "jsonpath={.status.conditions}")
	s.wait("condition=ReplicaFailure", "deployment/no-account")
	s.await("archiver", "get", "events", "--field-selector", "reason=FailedCreate")
}

func useUpAddresses(s *faultEnv) {
	s.ready("first")
	s.applyLate()
}

func holdAttachment(s *faultEnv) {
	s.await("vault.csi.example.com", "get", "csinode", "node6", "-o", "jsonpath={.spec.drivers}")
	s.wait("jsonpath={.status.phase}=Bound", "pvc/ledger")
	s.applyLate()
	s.await("volumeattachment", "get", "volumeattachments", "-o", "name")
	attachment := s.kubectl("get", "volumeattachments", "-o", "name")
	s.kubectl("patch", attachment, "--subresource=status", "--type=merge", "-p", `{"status":{"attached":true}}`)
	s.ready("holder")
	s.breakCNIResult("holder")
	s.delete("holder")
	s.applyFile("apply=last")
}

func deleteClaim(s *faultEnv) {
	s.wait("jsonpath={.status.phase}=Bound", "pvc/exports", "pvc/imports")
	s.applyLate()
	s.wait("jsonpath={.status.phase}=Succeeded", "pod/exporter")
	s.kubectl("delete", "pvc/exports", "pvc/retired", "--wait=false")
	s.awaitOverdue("pvc/exports")
	s.awaitOverdue("pvc/retired")
}

func orphanBucket(s *faultEnv) {
	const bucket = "bucket.depot.example.org/receipts"
	s.awaitPipe(bucket, `{"apiVersion":"depot.example.org/v1","kind":"Bucket",`+
		`"metadata":{"name":"receipts","finalizers":["depot.example.org/empty-bucket"]}}`, "apply", "-f", "-")
	s.kubectl("delete", "namespace", s.fault.Name, "--wait=false")
	s.wait("condition=NamespaceFinalizersRemaining", "namespace/"+s.fault.Name)
	s.awaitOverdue(bucket)
}
