package evidence

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// version1 stands for the files that people have kept. It is never regenerated.
//
//go:embed testdata/version1.json
var version1 string

func load(t *testing.T, text string) *Snapshot {
	t.Helper()
	s, err := Load(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func saved(t *testing.T, s *Snapshot) string {
	t.Helper()
	var b strings.Builder
	if err := s.Save(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func gzipped(text string) string {
	var b strings.Builder
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	w.Close()
	return b.String()
}

func TestVersion1StillOpens(t *testing.T) {
	s := load(t, version1)
	r := NewReader(s)
	scan, scanned := r.Scan("shop", Selector{})
	if scanned != 3 || len(Seen(scan)) != 1 {
		t.Fatalf("scan = %+v", scan)
	}
	pod := Seen(scan)[0]
	log := r.Log(pod, "api", true).Or(Log{})
	for what, ok := range map[string]bool{
		"now":     s.Now.Equal(time.Date(2026, 3, 2, 9, 14, 0, 0, time.UTC)),
		"scope":   s.Scope.DeepAdmission && s.Scope.Targets[0] == Target{Pods.Type, "api-0"},
		"pod":     pod.CreationTimestamp.Location() == time.UTC && pod.ManagedFields[0].Manager == "keeper",
		"log":     log.Cut && log.Lines[0].Text == "café closed" && log.Lines[0].At.Nanosecond() == 1,
		"events":  r.Events(Pods.Type, "shop", "api-0", "u1").Or(nil)[0].Reason == "BackOff",
		"custom":  r.GetObject(Type{"example.com/v1", "Shop"}, "shop", "main").Or(nil).GetName() == "main",
		"absent":  Secrets.Get(r, "shop", "tls").Absent(),
		"index":   r.Index(Secrets.Type, "shop", Selector{}).Or(nil)[0].Name == "db",
		"unknown": Leases.All(r, "kube-node-lease").Why == Forbidden,
		"list":    Services.Select(r, "shop", Selector{Labels: "app=db"}).Or(nil)[0].Spec.ClusterIP == "10.0.0.7",
		"dry run": r.DryRun(pod, RemoveFinalizer, "example.com/keep").Or(DryRun{}).Message == "denied",
		"access":  r.MayPatch(pod, "system:serviceaccount:ops:keeper").Or(false),
	} {
		if !ok {
			t.Errorf("%s was misread", what)
		}
	}
}

func TestOrdinarySpellingsReadAlike(t *testing.T) {
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, bom).NewEncoder().String(version1)
		return text
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(version1), "", "  ")
	want := saved(t, load(t, version1))
	for name, text := range map[string]string{
		"saved again":    want,
		"BOM":            "\uFEFF" + version1,
		"CRLF":           strings.ReplaceAll(version1, "\n", "\r\n"),
		"UTF-16":         utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16, no BOM": utf16(unicode.BigEndian, unicode.IgnoreBOM),
		"gzip":           gzipped(version1),
		"indented":       indented.String(),
		"time zone":      strings.Replace(version1, "09:14:00Z", "10:14:00+01:00", 1),
		"unknown fields": strings.ReplaceAll(version1, `"namespace":`, `"novel":[1],"namespace":`),
		"unknown verb":   strings.Replace(version1, `"answers":[`, `"answers":[{"query":{"verb":"novel"},"state":7,"objects":"x"},`, 1),
	} {
		if diff := cmp.Diff(want, saved(t, load(t, text))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestLoadSaysWhatIsWrong(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{" \n", "empty"},
		{"apiVersion: v1\nkind: Pod\n", "not a podcause snapshot"},
		{`{"kind":"Pod"}`, "not a podcause snapshot"},
		{version1[:len(version1)/2], "cut short"},
		{gzipped(version1)[:200], "cut short"},
		{`{"kind":"PodcauseSnapshot","version":2,"answers":{}}`, "upgrade"},
		{`{"kind":"PodcauseSnapshot"}`, `"version"`},
		{strings.Replace(version1, `"allowed":true`, `"allowed"`, 1), "line 2"},
		{strings.Replace(version1, `"absent"`, `"present"`, 1), "answer 5"},
	} {
		if _, err := Load(strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(version1)
	f.Add(gzipped(version1))
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Load(strings.NewReader(text))
		if err != nil {
			return
		}
		var first strings.Builder
		if s.Save(&first) != nil {
			// It holds a time that JSON cannot.
			return
		}
		if diff := cmp.Diff(first.String(), saved(t, load(t, first.String()))); diff != "" {
			t.Errorf("a second load changed the evidence: %s", diff)
		}
	})
}
