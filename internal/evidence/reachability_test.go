package evidence

import (
	"strings"
	"testing"
	"time"
)

func TestReachabilitySurvivesSaving(t *testing.T) {
	s := NewSnapshot(Scope{})
	s.Now = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	s.Add(map[Query]Answer{
		{Verb: RunningPods, Type: Pods.Type, Node: "off", Patient: true}: {Why: TimedOut, Reachability: Silent},
		{Verb: RunningPods, Type: Pods.Type, Node: "empty"}:              {State: Present},
		{Verb: KubeletLog, Node: "empty"}:                                {Why: "no log query API, and no log file", Reachability: NotServed},
		{Verb: ServerVersion}:                                            {State: Present, Version: "v1.34.3"},
	})
	text := saved(t, s)
	r := NewReader(load(t, text))
	_, off := r.AskKubelet("off", true)
	_, empty := r.AskKubelet("empty", false)
	if version := r.ServerVersion().Or(""); off != Silent || empty != Replied || version != "v1.34.3" {
		t.Errorf("got %q, %q and %q", off, empty, version)
	}

	// An older file has only the reasons, and a time-out in one may have had any cause.
	r = NewReader(load(t, strings.ReplaceAll(text, `"contact"`, `"unknownField"`)))
	_, off = r.AskKubelet("off", true)
	if log := r.KubeletLogReachability("empty"); off != NotReached || log != NotServed {
		t.Errorf("from an older file: got %q and %q", off, log)
	}
}
