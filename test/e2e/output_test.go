//go:build e2e

package e2e

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

var formats = []string{"text", "json", "yaml"}

func testReplayPrintsTheSameBytes(t *testing.T) {
	requireFaults(t, "crash", "term")
	for _, target := range []string{"-A", "-n crash c10", "-n term --deep=admission"} {
		for _, format := range formats {
			t.Run(target+" "+format, func(t *testing.T) {
				saved := snapshotPath(t)
				live := admin(t).exits(1, append(strings.Fields(target), "-o", format, "--save", saved)...)
				replay := offline(t).exits(1, "-f", saved, "-o", format)
				if diff := cmp.Diff(live.stdout, replay.stdout); diff != "" {
					t.Errorf("-live +replay:\n%s", diff)
				}
			})
		}
	}
}

func testSecretsStayOut(t *testing.T) {
	requireFaults(t, "secrets")
	const planted = "pLanted"
	s := envIn(t, "secrets")
	// The secrets must be readable, or their absence below proves nothing.
	s.await(planted+"Bearer", "get", "pod", "chatty", "-o", "jsonpath={.status}")
	must(t, s.err)
	// The API serves a Secret's values in base64, which packs three bytes at a time.
	encoded := base64.StdEncoding.EncodeToString([]byte(planted[:6]))
	for _, target := range []string{"", "chatty", "wrong-key"} {
		for _, format := range formats {
			saved := snapshotPath(t)
			got := admin(t).exits(1, append(strings.Fields(target), "-n", "secrets", "-o", format, "--save", saved)...)
			for where, text := range map[string]string{"output": got.stdout + got.stderr, "snapshot": string(readFile(t, saved))} {
				for _, secret := range []string{planted, encoded} {
					if i := strings.Index(text, secret); i >= 0 {
						t.Fatalf("the %s of %q in %s holds %q", where, target, format, text[max(0, i-80):min(len(text), i+40)])
					}
				}
			}
		}
	}
}

func testTextIsShortAndNarrow(t *testing.T) {
	want, saved := requireFaults(t, "crash", "term"), snapshotPath(t)
	text := admin(t).exits(1, "-A", "-l", "set=core", "--save", saved).stdout
	r := offline(t).diagnose("-f", saved)
	failOn(t, want.Check(r))
	if n := strings.Count(text, "\n"); n >= 200 {
		t.Errorf("25 faults take %d lines; want under 200", n)
	}
	var commands []string
	for _, incident := range r.Incidents {
		for _, step := range incident.Fix {
			if step.Command != "" {
				commands = append(commands, strings.Split(step.Command, "\n")...)
			}
		}
	}
	for line := range strings.SplitSeq(text, "\n") {
		isCommand := slices.ContainsFunc(commands, func(c string) bool { return strings.HasSuffix(line, c) })
		if utf8.RuneCountInString(line) > 80 && !isCommand {
			t.Errorf("wider than 80 columns: %s", line)
		}
	}
}
