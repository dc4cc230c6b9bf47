//go:build e2e

package e2e

import "path/filepath"

func holdVolumes(s *faultEnv) {
	s.ready("--all")
	// A slave namespace follows the node's unmounts, so a busy copy there refuses them.
	s.daemon("node1", "unshare -m --propagation slave", "backup-agent",
		"agent --file %s/key --password pLantedAgentPassword --upload-to=https://backup:pLantedAgentUrl@vault.example.com",
		s.volume("followed", "secret", "keys"))
	s.awaitDaemon("node1", "backup-agent", "opened")

	cache := s.volume("copied", "empty-dir", "cache")
	s.on("node1", "touch %s/index", cache)
	s.daemon("node1", "unshare -m --propagation private", "bystander", "agent --file %s/index", cache)
	s.awaitDaemon("node1", "bystander", "opened")
	s.on("node1", "mount --mkdir -t tmpfs stray %s/overflow", cache)

	s.await("scanning", "logs", "scanner")
	s.delete("followed", "copied", "scanned")
}

func hangFuse(s *faultEnv) {
	serve := func(name, at, ignore string) {
		s.on("node5", "mkdir %s", at)
		s.daemon("node5", "", name, "fuse --at %s --ignore=%s", at, ignore)
		s.awaitDaemon("node5", name, "mounted")
	}
	s.ready("--all")
	serve("archive-fs", "/run/archive", "reads")
	s.applyLate()
	serve("bucket-fs", s.volume("mounter", "empty-dir", "scratch")+"/bucket", "all")
	serve("healthy-fs", s.volume("answered", "empty-dir", "scratch")+"/bucket", "")
	s.ready("reader")
	s.awaitDaemon("node5", "archive-fs", "ignoring")
	s.delete("--all")
	s.awaitDaemon("node5", "bucket-fs", "ignoring")
}

func freezeDisk(s *faultEnv) {
	// `lab down` thaws and detaches the images in a node's folder.
	image := filepath.Join(lab.dir, "node5", "journal.img")
	s.on("node5", "truncate -s 16M %s; mkfs.ext4 -q %[1]s; mount --mkdir -o loop %[1]s /run/journal", image)
	s.applyLate()
	s.ready("writer")
	s.on("node5", "fsfreeze --freeze /run/journal")
	s.awaitOn("node5", "pgrep --runstates D --full '/journal/[e]ntries'")
	s.delete("writer")
}

func thawDisk(s *faultEnv) { s.on("node5", "fsfreeze --unfreeze /run/journal") }

func removeCSIPlugin(s *faultEnv) {
	const driver = "shelf.csi.example.com"
	for _, node := range []string{"node1", "node5"} {
		s.await(driver, "get", "csinode", node, "-o", "jsonpath={.spec.drivers}")
	}
	s.wait("jsonpath={.status.phase}=Bound", "pvc/stock")
	s.applyLate()
	s.ready("--all")
	s.on("node1", "cd %s/mount; setsid -f sleep 1d </dev/null >/dev/null 2>&1", s.volume("served", "csi", "shelf"))
	s.kubectl("delete", "pod", "plugin-node5")
	s.await("drivers=0", "get", "csinode", "node5", "-o", "go-template=drivers={{with .spec.drivers}}{{len .}}{{else}}0{{end}}")
	s.delete("inline", "claimed", "served")
	s.awaitKubeletLog("inline", "registered CSI drivers")
	s.awaitKubeletLog("claimed", "registered CSI drivers")
}

func removeDRADriver(s *faultEnv) {
	for _, driver := range []string{"driver-node1", "driver-node5"} {
		s.await("NotifyRegistrationStatus", "logs", driver)
	}
	s.applyLate()
	s.ready("--all")
	s.breakCNIResult("unplugged")
	s.kubectl("delete", "pod", "driver-node5")
	s.delete("trainer", "unplugged")
	s.awaitKubeletLog("trainer", "unprepare")
}

func createGhostContainer(s *faultEnv) {
	// The second one's namespace does not exist, so it gets no mirror pod.
	for _, namespace := range []string{"ghost", "nowhere"} {
		s.on("node5", `echo '{"apiVersion":"v1","kind":"Pod","metadata":{"name":"static","namespace":%q},`+
			`"spec":{"containers":[{"name":"app","image":"lab/busybox:1","command":["sleep","1d"]}]}}' >%s`,
			namespace, filepath.Join(lab.dir, "node5", "manifests", namespace+".json"))
		s.awaitOn("node5", "ls /var/log/pods/%s_static-node5_*/app/0.log", namespace)
	}
	s.ready("forced")
	s.freeze("forced")
	s.kubectl("delete", "pod", "forced", "--force")
}
