//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

func TestDemo(t *testing.T) {
	want, saved := standing(t, "crash", "term").Captured(), snapshotPath(t)
	r := admin(t).diagnose(with(byPod, "-A", "-l", "demo=yes", "--save", saved)...)
	checkNoCapturePod(t)
	complain(t, want.CheckReported(r))
	causes := map[report.Cause]bool{}
	var uids []string
	for _, a := range expect.Entries(r) {
		causes[a.Cause] = true
		if a.Deletion != nil && a.Kind == "Pod" {
			uids = append(uids, a.UID)
		}
	}
	if len(causes) < 8 || len(causes) > 12 || !causes["dependency-down"] || !causes["node-unreachable"] || !causes["cgroup-frozen"] {
		t.Errorf("the demo needs 8 to 12 causes, from both families and from a node; got %v", causes)
	}

	demo := []byte(abridge(t, recording(t, saved), regexp.MustCompile(strings.Join(uids, "|"))))
	must(t, os.WriteFile(saved, demo, 0o600))
	if diff := cmp.Diff(r, offline(t).diagnose("-f", saved)); diff != "" {
		t.Errorf("abridging changed the report (-whole +abridged):\n%s", diff)
	}
	if len(demo) > 400_000 {
		t.Errorf("the demo would add %d bytes to the binary; want under 400 kB", len(demo))
	}
	if *record && !t.Failed() {
		must(t, os.WriteFile("../../internal/cli/demo.json", demo, 0o644))
	}
}

// abridge drops what a node says of the pods that are not in the demo: a
// megabyte about the lab's other faults. A snapshot has each such answer on one line.
func abridge(t *testing.T, snapshot string, ours *regexp.Regexp) string {
	t.Helper()
	lines := strings.Split(snapshot, "\n")
	for i, line := range lines {
		if !strings.HasPrefix(line, `{"query":{"verb":"kubelet-log"`) && !strings.HasPrefix(line, `{"query":{"verb":"node-capture"`) {
			continue
		}
		var answer struct {
			Query   json.RawMessage `json:"query"`
			State   string          `json:"state"`
			Why     string          `json:"why,omitempty"`
			Log     *evidence.Log   `json:"log,omitempty"`
			Capture string          `json:"capture,omitempty"`
		}
		text := strings.TrimSuffix(line, ",")
		must(t, json.Unmarshal([]byte(text), &answer))
		if answer.Log != nil {
			answer.Log.Lines = slices.DeleteFunc(answer.Log.Lines, func(l evidence.LogLine) bool { return !ours.MatchString(l.Text) })
		}
		if answer.Capture != "" {
			answer.Capture = abridgeCapture(answer.Capture, ours)
		}
		short, err := json.Marshal(answer)
		must(t, err)
		lines[i] = string(short) + line[len(text):]
	}
	return strings.Join(lines, "\n")
}

var (
	logRecord = regexp.MustCompile(`^log [IWEF]\d{4} `)
	podMount  = regexp.MustCompile(`^mount .*/(pods|sandboxes|k8s\.io|netns)/`)
)

func abridgeCapture(capture string, ours *regexp.Regexp) string {
	lines := strings.Split(strings.TrimSpace(capture), "\n")
	var kept []string
	inOurRecord := false
	for _, line := range lines[1 : len(lines)-1] {
		if logRecord.MatchString(line) {
			inOurRecord = ours.MatchString(line)
		}
		if strings.HasPrefix(line, "log ") && !inOurRecord || podMount.MatchString(line) && !ours.MatchString(line) {
			continue
		}
		kept = append(kept, line)
	}
	return fmt.Sprintf("%s\n%s\npodcause-capture end %d\n", lines[0], strings.Join(kept, "\n"), len(kept))
}
