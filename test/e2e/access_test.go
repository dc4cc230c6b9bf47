//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

type auditEvent struct {
	Verb, RequestURI, UserAgent string
	User                        struct{ Username string }
}

func testDefaultRunOnlyReads(t *testing.T) {
	requireFaults(t, "term", "admission")
	// A name of its own picks this run out of the log, whatever its user agent.
	name := "audited-" + time.Now().Format("150405.000")
	audited := login(t, "", clientCertificate(certificate(t, name, time.Hour, "system:masters")))
	audited.exits(1, "-A")
	audited.exits(1, "-n", "term", "deploy/t10")

	events := auditLog(t, name)
	if len(events) < 10 {
		t.Fatalf("the audit log has only %d requests of the run", len(events))
	}
	for _, e := range events {
		if (e.Verb != "get" && e.Verb != "list") || !strings.HasPrefix(e.UserAgent, "kubectl-podcause/") {
			t.Errorf("%s %s, with user agent %q", e.Verb, e.RequestURI, e.UserAgent)
		}
	}
}

// auditLog returns a user's requests so far.
func auditLog(t *testing.T, username string) (events []auditEvent) {
	t.Helper()
	// The log is written after each response, so wait for a later request to show.
	s, marker := envIn(t, "default"), "/version?after="+username
	s.kubectl("get", "--raw", marker)
	must(t, s.err)
	var text []byte
	must(t, poll(s.ctx, func() error {
		if text = readFile(t, filepath.Join(lab.dir, "log", "audit.jsonl")); !bytes.Contains(text, []byte(marker)) {
			return errors.New("the audit log is behind")
		}
		return nil
	}))
	for line := range bytes.Lines(text) {
		if !bytes.Contains(line, []byte(username)) || !bytes.HasSuffix(line, []byte("\n")) {
			continue
		}
		var e auditEvent
		must(t, json.Unmarshal(line, &e))
		if e.User.Username == username {
			events = append(events, e)
		}
	}
	return events
}

func testUserOfOneNamespace(t *testing.T) {
	// These pods' causes rest on Secrets, nodes or admission rules, or on ruling
	// them out, and the role "view" can read none of those.
	hidden := regexp.MustCompile(`^t(0[124-9]|1[01])`)
	for _, namespace := range []string{"crash", "term"} {
		for _, flag := range []string{"--namespace=" + namespace, "-A"} {
			t.Run(namespace+" "+flag, func(t *testing.T) {
				want := requireFaults(t, namespace)
				r := viewer(t, namespace).diagnose(flag)
				if r.Complete != (flag != "-A") {
					t.Errorf("complete is %v", r.Complete)
				}
				if len(r.Gaps) == 0 && (namespace == "term" || flag == "-A") {
					t.Error("no gap says what could not be seen")
				}
				// What is named, and how firmly, may differ with less to see.
				var allowed expect.Fault
				for _, w := range want.Wants {
					causes := slices.Clone(w.Causes)
					for _, a := range expect.Entries(r) {
						if w.Matches(a.Ref) && hidden.MatchString(a.Name) && !isOverconfident(a, w) {
							causes = append(causes, a.Cause)
						}
					}
					allowed.Wants = append(allowed.Wants, expect.Want{Object: w.Object, Causes: causes, Stage: w.Stage, Confidence: atMost(w.Confidence)})
				}
				failOn(t, allowed.Check(r))
			})
		}
	}
}

// atMost allows a wanted confidence and every lower one.
func atMost(confidence string) string {
	if strings.Contains(confidence, string(report.Confirmed)) {
		return "possible|likely|confirmed"
	}
	return ""
}

// isOverconfident reports whether an entry is certain of a cause other than the true
// one, or calls a force delete safe. Naming only the stage claims no cause.
func isOverconfident(a *report.Affected, truth expect.Want) bool {
	if a.Force != nil && a.Force.Verdict == report.Safe {
		return true
	}
	return a.Confidence == report.Confirmed && a.Cause != "undetermined" && !slices.Contains(truth.Causes, a.Cause)
}

func testRefusedCredentials(t *testing.T) {
	for name, credentials := range map[string]object{
		"expired certificate": clientCertificate(certificate(t, "former", -time.Hour, "system:masters")),
		"wrong token":         {"token": "not-a-token"},
	} {
		t.Run(name, func(t *testing.T) {
			got := login(t, "", credentials).exits(2, "-A")
			explained := regexp.MustCompile(`(?i)credential|log in|expired`).MatchString(got.stderr)
			if got.stdout != "" || !explained || strings.Count(got.stderr, "\n") > 3 {
				t.Errorf("want one message about the credentials, on stderr alone; got %+v", got)
			}
		})
	}
}

func testExecCredentialPlugin(t *testing.T) {
	want := requireFaults(t, "crash")
	const version = "client.authentication.k8s.io/v1"
	cert, key := certificate(t, "plugin", time.Hour, "system:masters")
	credential, err := json.Marshal(object{
		"apiVersion": version, "kind": "ExecCredential",
		"status": object{"clientCertificateData": string(cert), "clientKeyData": string(key)},
	})
	must(t, err)
	file := filepath.Join(t.TempDir(), "credential.json")
	must(t, os.WriteFile(file, credential, 0o600))
	plugin := object{"apiVersion": version, "command": "cat", "args": []string{file}, "interactiveMode": "Never"}
	failOn(t, want.Check(login(t, "crash", object{"exec": plugin}).diagnose()))
}
