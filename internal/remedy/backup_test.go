package remedy

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

func readBackup(t *testing.T, data []byte) (*evidence.Snapshot, record) {
	t.Helper()
	snapshot, err := evidence.Load(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Release record }
	if err := json.Unmarshal(data, &file); err != nil {
		t.Fatal(err)
	}
	return snapshot, file.Release
}

// The sample came from a real cluster. It is never regenerated: backups outlive releases.
func TestTheVersion1SampleStillReadsAndIsStillWritten(t *testing.T) {
	sample, err := os.ReadFile(filepath.Join("testdata", "backup-v1.json"))
	if err != nil {
		t.Fatal(err)
	}
	snapshot, old := readBackup(t, sample)
	if pod := evidence.Pods.Get(evidence.NewReader(snapshot), "shop-sample", "db-0"); !pod.Present() || len(pod.Or(nil).Finalizers) != 2 {
		t.Errorf("the snapshot's pod is %+v", pod)
	}
	r := &Review{snapshot: snapshot, Result: &report.Release{Action: old.Action, Finalizer: old.Finalizer, Confirmed: old.Confirmed, Checks: old.Checks}}
	again, err := r.encodeBackup(old.Pod, old.Who, old.At)
	if err != nil {
		t.Fatal(err)
	}
	const field = "\n\"release\": "
	masked, want, _ := strings.Cut(string(sample), field)
	_, got, _ := strings.Cut(string(again), field)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if secret := "correct-horse-7"; !strings.Contains(got, secret) || strings.Contains(masked, secret) {
		t.Error("the pod must be whole in the record, and masked in the snapshot")
	}
}

func TestALogThatVanishesAtThePromptIsKept(t *testing.T) {
	q := evidence.Query{Verb: evidence.ReadLog, Type: evidence.Pods.Type, Namespace: "shop", Name: "db-0", Container: "db"}
	before, now := evidence.NewSnapshot(evidence.Scope{}), evidence.NewSnapshot(evidence.Scope{})
	before.Add(map[evidence.Query]evidence.Answer{q: {State: evidence.Present, Log: &evidence.Log{Lines: []evidence.LogLine{{Text: "last words"}}}}})
	now.Add(map[evidence.Query]evidence.Answer{q: {State: evidence.Absent}})
	now.Now = time.Now()
	data, err := NewReview(now, &report.Report{}, request, &Review{snapshot: before}).encodeBackup(json.RawMessage("{}"), Who{}, now.Now)
	if err != nil {
		t.Fatal(err)
	}
	if _, got := readBackup(t, data); len(got.EarlierLogs) != 1 || got.EarlierLogs[0].Log.Lines[0].Text != "last words" {
		t.Errorf("the backup holds %+v", got.EarlierLogs)
	}
}

func TestTheLongestNamesMakeAFileName(t *testing.T) {
	pod := report.Ref{Namespace: strings.Repeat("n", 63), Name: strings.Repeat("p", 253)}
	if _, err := store(t.TempDir(), backupPattern(pod, time.Now()), nil); err != nil {
		t.Error(err)
	}
}

func TestDefaultDir(t *testing.T) {
	home, state := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	wants := map[string]string{state: state}
	if runtime.GOOS == "linux" {
		wants[""], wants["relative"] = home+"/.local/state", home+"/.local/state"
	}
	for variable, want := range wants {
		t.Setenv("XDG_STATE_HOME", variable)
		if got, err := DefaultDir(); got != filepath.Join(want, "podcause") || err != nil {
			t.Errorf("with XDG_STATE_HOME=%s: %s, %v", variable, got, err)
		}
	}
}
