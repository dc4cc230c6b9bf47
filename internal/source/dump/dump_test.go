package dump

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/objects"
	"github.com/podcause/podcause/internal/source/sink"
)

// dst notes the calls that a dump makes.
type dst struct {
	sink.Sink
	calls []string
}

func (s *dst) note(words ...any) {
	s.calls = append(s.calls, strings.TrimSpace(fmt.Sprintln(words...)))
}

func (s *dst) Object(t evidence.Type, o evidence.Object, _ evidence.Form) {
	s.note(t.Kind, o.GetName())
}
func (s *dst) Complete(t evidence.Type, namespace string) { s.note("whole", t.Kind, namespace) }
func (s *dst) Limit(l evidence.Limit)                     { s.note("limit", l.What) }

func (s *dst) Log(of sink.LogKey, lines []evidence.LogLine) {
	var texts []string
	for _, line := range lines {
		texts = append(texts, line.Text)
	}
	s.note("log", of.Container, strings.Join(texts, "|"))
}

func block(container, text string) string {
	return fmt.Sprintf("==== START logs for container %s of pod shop/api ====\n%s==== END logs for container %[1]s of pod shop/api ====\n", container, text)
}

func lists(format string) string {
	var text string
	for _, t := range slices.Concat([]evidence.Type{evidence.Nodes.Type}, perNamespace) {
		items := ""
		if t == evidence.Pods.Type {
			items = `{"metadata": {"name": "api", "namespace": "shop"}, "spec": {"containers": [{"name": "app"}]}}`
		}
		text += fmt.Sprintf(format, t.APIVersion, items, t.Kind)
	}
	return text
}

var (
	asJSON = lists("{\n\"apiVersion\": %q,\n\"items\": [%s],\n\"kind\": \"%sList\"\n}\n")
	asYAML = lists("---\napiVersion: %s\nitems: [%s]\nkind: %sList\n")
	logs   = block("init", "Request log error: no such container\n") + block("app", "{\"kind\": \"Pod\"\nno newline")
)

func read(text string) ([]string, Summary, error) {
	s := &dst{}
	summary, err := Read(objects.Input{Text: strings.NewReader(text)}, s)
	return s.calls, summary, err
}

func TestADumpGivesObjectsLogsAndWholeLists(t *testing.T) {
	want := []string{"Pod api", `log app {"kind": "Pod"|no newline`, "whole Node"}
	for _, listed := range perNamespace {
		want = append(want, "whole "+listed.Kind+" shop")
	}
	for _, text := range []string{asJSON, asYAML} {
		got, summary, err := read(text + logs + "me@host:~$ ")
		if diff := cmp.Diff(want, got); err != nil || diff != "" || !summary.Dump {
			t.Error(err, diff)
		}
	}
}

func TestAListByItselfIsNotWhole(t *testing.T) {
	got, summary, err := read(asYAML[strings.LastIndex(asYAML, "---"):])
	if err != nil || summary.Dump || !slices.Equal(got, []string{"Pod api"}) {
		t.Error(got, err)
	}
}

func TestALogWithNoEndIsNotUsed(t *testing.T) {
	got, _, err := read(logs[:strings.LastIndex(logs, "==== END")])
	if err != nil || !slices.Equal(got, []string{"limit the log of app in pod shop/api"}) {
		t.Error(got, err)
	}
}

func TestLinesAreCountedThroughLogs(t *testing.T) {
	if _, _, err := read(logs + `{"kind":`); err == nil || !strings.HasPrefix(err.Error(), "line 7:") {
		t.Error(err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(asJSON + logs)
	f.Add(asYAML + logs + asYAML)
	f.Add(block("app", "2024-01-02T03:04:05.123456789Z hello\n"))
	f.Fuzz(func(t *testing.T, text string) {
		calls, _, _ := read(text)
		logged := slices.DeleteFunc(calls, func(call string) bool { return !strings.HasPrefix(call, "log ") })
		if len(logged) > strings.Count(text, startMark) {
			t.Errorf("more logs than marks: %q", logged)
		}
	})
}
