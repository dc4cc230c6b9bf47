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
	byPod  = []string{"--deep=node", "--node-image=lab/busybox:1"}
	byExec = []string{"--node-exec=./lab on {node}"}
)

func with(way []string, args ...string) []string { return slices.Concat(way, args) }

// eachNodeFault runs a subtest for every fault that a capture sharpens.
func eachNodeFault(t *testing.T, test func(*testing.T, expect.Fault)) {
	for _, f := range faults {
		if len(f.Node) > 0 {
			t.Run(f.Name, func(t *testing.T) {
				standing(t, f.Name)
				test(t, f)
			})
		}
	}
}

// A capture that hung on a fault would be cut short, and leave a gap.
func checkCaptured(t *testing.T, want expect.Fault, r *report.Report) {
	t.Helper()
	complain(t, want.Check(r))
	for _, gap := range r.Gaps {
		if strings.Contains(gap.What, "capture") {
			t.Errorf("%s: %s", gap.What, gap.Why)
		}
	}
}

func TestCaptureByPod(t *testing.T) {
	eachNodeFault(t, func(t *testing.T, f expect.Fault) {
		saved := snapshotPath(t)
		checkCaptured(t, f.Captured(), admin(t).diagnose(with(byPod, "-n", f.Name, "--save", saved)...))
		checkNoCapturePod(t)
		saveRecording(t, saved, f.Name+".node")
	})
}

func TestCaptureByExec(t *testing.T) {
	eachNodeFault(t, func(t *testing.T, f expect.Fault) {
		checkCaptured(t, f.Captured(), admin(t).diagnose(with(byExec, "-n", f.Name)...))
	})
}

func TestCaptureByHand(t *testing.T) {
	for namespace, node := range map[string]string{"term": "node1", "fuse": "node5"} {
		t.Run(namespace, func(t *testing.T) {
			want, saved := standing(t, namespace).Captured(), snapshotPath(t)
			admin(t).exits(1, "-n", namespace, "--save", saved)
			checkCaptured(t, want, offline(t).diagnose("-f", saved, "-f", captureByHand(t, node)))
		})
	}
}

// captureByHand pipes the script to a node's shell, and returns the file with what it printed.
func captureByHand(t *testing.T, node string) string {
	t.Helper()
	shell := exec.CommandContext(stageIn(t, "default").ctx, "./lab", "on", node, "sh", "-s")
	shell.Stdin = strings.NewReader(offline(t).exits(0, "node-script").stdout)
	shell.WaitDelay = time.Second
	text, err := output(shell)
	must(t, err)
	path := filepath.Join(t.TempDir(), "capture.txt")
	must(t, os.WriteFile(path, []byte(text+"\n"), 0o600))
	return path
}

func TestBareDeepAllowsBoth(t *testing.T) {
	want := standing(t, "term").Deepened().Captured()
	checkCaptured(t, want, admin(t).diagnose("-n", "term", "--deep", "--node-image", "lab/busybox:1"))
	checkNoCapturePod(t)
}

func TestGhostContainer(t *testing.T) {
	for name, way := range map[string][]string{"kubelet": nil, "pod": byPod, "exec": byExec} {
		t.Run(name, func(t *testing.T) {
			want, saved := standing(t, "ghost"), snapshotPath(t)
			r := admin(t).diagnose(with(way, "node/node5", "--save", saved)...)
			// Only a capture confirms a ghost.
			for i := range want.Ghosts {
				if way == nil {
					want.Ghosts[i].Confidence = string(report.Likely)
				}
			}
			complain(t, want.CheckGhosts(r))
			checkNoCapturePod(t)
			if name == "pod" {
				saveRecording(t, saved, "ghost.ghosts")
			}
		})
	}
}

// One stopped shim blocks that endpoint for minutes.
func TestStatsAreNeverAsked(t *testing.T) {
	standing(t, "term")
	name := "audited-" + time.Now().Format("150405.000")
	audited := login(t, "", certified(certificate(t, name, time.Hour, "system:masters")))
	audited.exits(1, "-n", "term")
	audited.exits(1, with(byPod, "node/node1")...)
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

func TestCommandLineCredentialsStayOut(t *testing.T) {
	standing(t, "holders")
	const planted = "pLantedAgent"
	s, plain := stageIn(t, "holders"), snapshotPath(t)
	// Were they not there to be read, their absence below would prove nothing.
	s.on("node1", "ps -ww -o args= -C backup-agent | grep -q %s", planted)
	must(t, s.err)
	admin(t).exits(1, "-n", "holders", "--save", plain)
	// People paste this file into tickets as it is.
	capture := captureByHand(t, "node1")
	if text := string(readFile(t, capture)); strings.Contains(text, planted) || !strings.Contains(text, "vault.example.com") {
		t.Error("the script must print the agent's command line, without its credentials")
	}
	for name, way := range map[string][]string{
		"pod":  with(byPod, "-n", "holders"),
		"exec": with(byExec, "-n", "holders"),
		"hand": {"-f", plain, "-f", capture},
	} {
		t.Run(name, func(t *testing.T) {
			saved := snapshotPath(t)
			got := admin(t).exits(1, with(way, "--save", saved)...)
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
