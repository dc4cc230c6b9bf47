//go:build unix

package node

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
)

// onePod is a cluster whose only pod is on the node "home".
type onePod struct{ evidence.Source }

func (onePod) Fetch(_ context.Context, queries []evidence.Query) (map[evidence.Query]evidence.Answer, error) {
	answers := map[evidence.Query]evidence.Answer{}
	for _, q := range queries {
		if q.Fields == "spec.nodeName=home" {
			answers[q] = evidence.Answer{State: evidence.Present, Objects: []evidence.Object{&metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: "u1"}}}}
		}
	}
	return answers, nil
}

// standIn returns a source whose command is a shell script in place of ssh.
func standIn(t *testing.T, script, args string) *Source {
	t.Helper()
	command, err := ParseCommand("sh -c '" + script + "' fake " + args)
	if err != nil {
		t.Fatal(err)
	}
	return New(onePod{}, command)
}

func ask(ctx context.Context, s *Source, node string) string {
	q := evidence.Query{Verb: evidence.CaptureNode, Node: node}
	answers, _ := s.Fetch(ctx, []evidence.Query{q})
	return answers[q].State.String() + ": " + answers[q].Why + answers[q].Capture
}

func TestCommand(t *testing.T) {
	const header = `printf "podcause-capture 1\nhost box\npod shop_db_u1\n"; `
	for name, c := range map[string]struct{ script, args, node, want string }{
		"words":           {header + `printf "[%s]" "$@"`, `root@{node} "two words"`, "n1", "[root@n1][two words][sh][-s]"},
		"script on stdin": {header + `grep "node=.n1"`, "{node}", "n1", "node='n1'"},
		"failure":         {`echo banner >&2; echo Permission denied >&2; exit 255`, "{node}", "n1", "unknown: sh failed: Permission denied"},
		"cut short":       {header + "exit 255", "{node}", "n1", "present"},
		"no output":       {"true", "{node}", "n1", "docker exec -i"},
		"other output":    {"echo Please log in as ubuntu", "{node}", "n1", "not a capture: Please log in as ubuntu"},
		"option as name":  {header, "{node}", "-v", "not a valid node name"},
		"same host":       {header, "", "box.example", "present"},
		"same pods":       {header, "", "home", "present"},
		"another machine": {header, "", "n2", `reached a different host, "box"`},
	} {
		if got := ask(t.Context(), standIn(t, c.script, c.args), c.node); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if got := ask(t.Context(), New(onePod{}, Command{filepath.Join(t.TempDir(), "missing")}), "n1"); !strings.Contains(got, "cannot run") {
		t.Errorf("missing program: got %q", got)
	}
}

func TestEndlessOutputIsCut(t *testing.T) {
	got := ask(t.Context(), standIn(t, `echo podcause-capture 1; exec yes`, "{node}"), "n1")
	if want := len("present: ") + maxCaptureBytes; len(got) != want {
		t.Errorf("got %d bytes, want %d", len(got), want)
	}
}

func TestTimeLimit(t *testing.T) {
	s := standIn(t, "exec sleep 60", "{node}")
	s.limit = 100 * time.Millisecond
	if got := ask(t.Context(), s, "n1"); !strings.Contains(got, "did not finish in time") {
		t.Errorf("got %q", got)
	}
}

func TestCloseEndsTheChildOfAnAbandonedFetch(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pid")
	s := standIn(t, `trap "" TERM; printf $$ >"$1"; exec sleep 60`, strconv.Quote(file)+" {node}")
	answer := make(chan string, 1)
	go func() { answer <- ask(t.Context(), s, "n1") }()
	pid := 0
	for pid == 0 && len(answer) == 0 {
		time.Sleep(10 * time.Millisecond)
		text, _ := os.ReadFile(file)
		pid, _ = strconv.Atoi(string(text))
	}
	if err := s.Close(); err != nil || syscall.Kill(pid, 0) == nil {
		t.Errorf("the child %d outlived Close: %v", pid, err)
	}
	if got := <-answer; got != "unknown: interrupted" {
		t.Errorf("got %q", got)
	}
}
