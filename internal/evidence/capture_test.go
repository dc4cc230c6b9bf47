package evidence

import (
	_ "embed"
	"strings"
	"testing"
)

// version1Node is version1 for the answers about nodes. It is never regenerated.
//
//go:embed testdata/version1-node.json
var version1Node string

const leakyCapture = "podcause-capture 1\nhost n1\ncommand 7 backup --password hunter2\npodcause-capture end 2\n"

func TestVersion1WithNodesStillOpens(t *testing.T) {
	s := load(t, saved(t, load(t, version1Node)))
	r := NewReader(s)
	captured := r.Capture("n1").Or(nil)
	for what, ok := range map[string]bool{
		"scope":        s.Scope.DeepNode,
		"capture":      captured.Hostname == "n1.example" && captured.Pods["u1"].Name == "api-0",
		"no capture":   r.Capture("n2").Why == TimedOut,
		"running pods": r.RunningPods("n1").Or(nil)[0].Spec.Containers[0].Name == "api",
		"kubelet log":  strings.HasSuffix(r.KubeletLog("n1").Or(Log{}).Lines[0].Text, "\nOutput: target is busy"),
	} {
		if !ok {
			t.Errorf("%s was misread", what)
		}
	}
}

func TestCapturesAreMaskedAndParsedOnEntry(t *testing.T) {
	s := NewSnapshot(Scope{})
	s.Add(map[Query]Answer{
		{Verb: CaptureNode, Node: "n1"}: {State: Present, Capture: leakyCapture},
		{Verb: CaptureNode, Node: "n2"}: {State: Present, Capture: "login: hunter2"},
	})
	if text := saved(t, s); strings.Contains(text, "hunter2") || !strings.Contains(text, "--password REDACTED") {
		t.Errorf("saved %s", text)
	}
	if got := NewReader(s).Capture("n2"); !got.Failed() || !strings.Contains(got.Why, "not a node capture") {
		t.Errorf("other text gave %+v", got)
	}
}
