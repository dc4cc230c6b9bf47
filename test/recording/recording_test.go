package recording

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/podcause/podcause/internal/evidence"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func saved(s *evidence.Snapshot) string {
	var out strings.Builder
	must(0, s.Save(&out))
	return out.String()
}

func TestAwkwardLinesSurvive(t *testing.T) {
	s := evidence.NewSnapshot(evidence.Scope{Namespace: "shop"})
	s.Now = time.Unix(1e9, 0).UTC()
	log := &evidence.Log{Cut: true}
	for _, text := range []string{"", " indented ", "--- {}", "| x", `! "x"`, "a\tb", "two\n--- lines\r", "\u2028"} {
		log.Lines = append(log.Lines, evidence.LogLine{Text: text}, evidence.LogLine{At: s.Now, Text: text})
	}
	s.Add(map[evidence.Query]evidence.Answer{
		{Verb: evidence.ReadLog, Name: "full"}:  {State: evidence.Present, Log: log},
		{Verb: evidence.ReadLog, Name: "empty"}: {State: evidence.Present, Log: &evidence.Log{}},
		{Verb: evidence.ServerVersion}:          {Why: "first\n--- second\n| third\n"},
	})
	again := must(evidence.Load(bytes.NewReader(must(decode(string(must(Encode(s))))))))
	if diff := cmp.Diff(saved(s), saved(again)); diff != "" {
		t.Errorf("-before +after:\n%s", diff)
	}
}

func TestAnotherVersionIsRefused(t *testing.T) {
	if _, err := decode("podcause recording 2\nnow: x\n"); err == nil {
		t.Error("version 2 was read")
	}
}

func TestScrub(t *testing.T) {
	const lab = "podcause-capture 1\nkubelet 46\nmount 46 2 1 0:1 / /var/lib/kubelet rw - tmpfs tmpfs\n"
	s, q := evidence.NewSnapshot(evidence.Scope{}), evidence.Query{Verb: evidence.CaptureNode, Node: "node1"}
	s.Add(map[evidence.Query]evidence.Answer{q: {State: evidence.Present, Capture: lab +
		"mount 46 3 1 0:2 / /home/ada rw - tmpfs tmpfs\ntool /usr/bin/docker\ncommand 1 bash /home/ada/test/e2e/lab boot\npodcause-capture end 5\n"}})
	Scrub(s)
	if a, _ := s.Lookup(q); a.Capture != lab+"command 1 bash test/e2e/lab boot\npodcause-capture end 3\n" {
		t.Errorf("the capture is:\n%s", a.Capture)
	}
}

func TestRecordingsAreScrubbed(t *testing.T) {
	paths := must(filepath.Glob("../e2e/*/*" + Ext))
	if len(paths) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, path := range paths {
		s := must(Load(path))
		if Scrub(s); string(must(Encode(s))) != strings.ReplaceAll(string(must(os.ReadFile(path))), "\r\n", "\n") {
			t.Errorf("%s changes when it is scrubbed and written again", path)
		}
	}
}
