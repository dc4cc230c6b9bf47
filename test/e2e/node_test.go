//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

// The flags of the two ways in which the product reaches a node by itself.
var (
	captureByPod  = []string{"--deep=node", "--node-image=lab/busybox:1"}
	captureByExec = []string{"--node-exec=./lab on {node}"}
)

func concat(first []string, rest ...string) []string { return slices.Concat(first, rest) }

// eachNodeFault runs a subtest for every fault whose diagnosis a node capture makes more precise.
func eachNodeFault(t *testing.T, test func(*testing.T, expect.Fault)) {
	for _, f := range faults {
		if len(f.Node) > 0 {
			t.Run(f.Name, func(t *testing.T) {
				requireFaults(t, f.Name)
				test(t, f)
			})
		}
	}
}

// A capture that hung on a fault would be cut short, and leave a gap.
func checkCaptured(t *testing.T, want expect.Fault, r *report.Report) {
	t.Helper()
	failOn(t, want.Check(r))
	for _, gap := range r.Gaps {
		if strings.Contains(gap.What, "capture") {
			t.Errorf("%s: %s", gap.What, gap.Why)
		}
	}
}

func testCaptureByPod(t *testing.T) {
	eachNodeFault(t, func(t *testing.T, f expect.Fault) {
		saved := snapshotPath(t)
		checkCaptured(t, f.Captured(), admin(t).diagnose(concat(captureByPod, "-n", f.Name, "--save", saved)...))
		checkNoCapturePod(t)
		saveRecording(t, saved, f.Name+".node")
	})
}

func testCaptureByExec(t *testing.T) {
	eachNodeFault(t, func(t *testing.T, f expect.Fault) {
		checkCaptured(t, f.Captured(), admin(t).diagnose(concat(captureByExec, "-n", f.Name)...))
	})
}

func testCaptureByHand(t *testing.T) {
	for namespace, node := range map[string]string{"term": "node1", "fuse": "node5"} {
		t.Run(namespace, func(t *testing.T) {
			want, saved := requireFaults(t, namespace).Captured(), snapshotPath(t)
			admin(t).exits(1, "-n", namespace, "--save", saved)
			checkCaptured(t, want, offline(t).diagnose("-f", saved, "-f", captureByHand(t, node)))
		})
	}
}

// captureByHand pipes the script to a node's shell, and returns the file with what it printed.
func captureByHand(t *testing.T, node string) string {
	t.Helper()
	shell := exec.CommandContext(envIn(t, "default").ctx, "./lab", "on", node, "sh", "-s")
	shell.Stdin = strings.NewReader(offline(t).exits(0, "node-script").stdout)
	shell.WaitDelay = time.Second
	text, err := output(shell)
	must(t, err)
	path := filepath.Join(t.TempDir(), "capture.txt")
	must(t, os.WriteFile(path, []byte(text+"\n"), 0o600))
	return path
}

func testDeepWithoutValue(t *testing.T) {
	want := requireFaults(t, "term").Deepened().Captured()
	checkCaptured(t, want, admin(t).diagnose("-n", "term", "--deep", "--node-image", "lab/busybox:1"))
	checkNoCapturePod(t)
}

func testGhostContainer(t *testing.T) {
	for name, way := range map[string][]string{"kubelet": nil, "pod": captureByPod, "exec": captureByExec} {
		t.Run(name, func(t *testing.T) {
			want, saved := requireFaults(t, "ghost"), snapshotPath(t)
			r := admin(t).diagnose(concat(way, "node/node5", "--save", saved)...)
			// Only a capture confirms a ghost.
			for i := range want.Ghosts {
				if way == nil {
					want.Ghosts[i].Confidence = string(report.Likely)
				}
			}
			failOn(t, want.CheckGhosts(r))
			checkNoCapturePod(t)
			if name == "pod" {
				saveRecording(t, saved, "ghost.ghosts")
			}
		})
	}
}

// An image pull must not even try the host's resolver.
func testNodesResolveOnLoopback(t *testing.T) {
	nodes, err := filepath.Glob(filepath.Join(lab.dir, "node?"))
	if must(t, err); len(nodes) < 2 {
		t.Fatalf("the lab has only the nodes %q", nodes)
	}
	for _, node := range nodes {
		got, err := output(exec.CommandContext(t.Context(), "./lab", "on", filepath.Base(node), "cat", "/etc/resolv.conf"))
		if must(t, err); got != "nameserver 127.0.0.1" {
			t.Errorf("/etc/resolv.conf of %s is %q", filepath.Base(node), got)
		}
	}
}

// One stopped shim blocks that endpoint for minutes.
func testStatsAreNeverAsked(t *testing.T) {
	requireFaults(t, "term")
	name := "audited-" + time.Now().Format("150405.000")
	audited := login(t, "", clientCertificate(certificate(t, name, time.Hour, "system:masters")))
	audited.exits(1, "-n", "term")
	audited.exits(1, concat(captureByPod, "node/node1")...)
	checkNoCapturePod(t)

	askedKubelet := false
	for _, e := range auditLog(t, name) {
		askedKubelet = askedKubelet || strings.Contains(e.RequestURI, "/nodes/node1/proxy/")
		if strings.Contains(e.RequestURI, "/stats") {
			t.Errorf("%s %s", e.Verb, e.RequestURI)
		}
	}
	if !askedKubelet {
		t.Error("the audit log has no request to the kubelet, so it proves nothing")
	}
}

func testCommandLineCredentialsStayOut(t *testing.T) {
	requireFaults(t, "holders")
	const planted = "pLantedAgent"
	s, plain := envIn(t, "holders"), snapshotPath(t)
	// The credentials must be readable, or their absence below proves nothing.
	s.on("node1", "ps -ww -o args= -C backup-agent | grep -q %s", planted)
	must(t, s.err)
	admin(t).exits(1, "-n", "holders", "--save", plain)
	// People paste this file into tickets as it is.
	capture := captureByHand(t, "node1")
	if text := string(readFile(t, capture)); strings.Contains(text, planted) || !strings.Contains(text, "vault.example.com") {
		t.Error("the script must print the agent's command line, without its credentials")
	}
	for name, way := range map[string][]string{
		"pod":  concat(captureByPod, "-n", "holders"),
		"exec": concat(captureByExec, "-n", "holders"),
		"hand": {"-f", plain, "-f", capture},
	} {
		t.Run(name, func(t *testing.T) {
			saved := snapshotPath(t)
			got := admin(t).exits(1, concat(way, "--save", saved)...)
			asJSON := offline(t).exits(1, "-f", saved, "-o", "json").stdout
			for where, text := range map[string]string{"output": got.stdout + got.stderr, "JSON": asJSON, "snapshot": string(readFile(t, saved))} {
				if !strings.Contains(text, "backup-agent") {
					t.Errorf("the %s does not name the process", where)
				}
				if i := strings.Index(text, planted); i >= 0 {
					t.Errorf("the %s holds %q", where, text[max(0, i-80):min(len(text), i+40)])
				}
			}
			checkNoCapturePod(t)
		})
	}
}
