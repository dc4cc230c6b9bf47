package mcp_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/examples"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/mcp"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/recording"
)

const crashingPod = `
apiVersion: v1
kind: Pod
metadata:
  name: api-0
  namespace: shop
  creationTimestamp: "2026-03-02T09:00:00Z"
spec:
  nodeName: n1
  restartPolicy: Always
  containers: [{name: api, image: api, env: [{name: DB_PASSWORD, value: correct-horse-7}]}]
status:
  phase: Running
  containerStatuses:
  - name: api
    restartCount: 7
    state: {waiting: {reason: CrashLoopBackOff}}
    lastState: {terminated: {exitCode: 1, reason: Error, startedAt: "2026-03-02T09:13:00Z", finishedAt: "2026-03-02T09:13:01Z"}}
`

func TestReachesNothingThatWrites(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	must(t, err)
	var ours []string
	for dep := range strings.FieldsSeq(string(out)) {
		if name, ok := strings.CutPrefix(dep, "github.com/podcause/podcause/"); ok {
			ours = append(ours, name)
		} else if strings.HasPrefix(dep, "k8s.io/") {
			t.Errorf("mcp depends on %s", dep)
		}
	}
	// Naming what is allowed keeps out remedy, gate, source/node, source/cluster and whatever comes later.
	if want := []string{"internal/heading", "internal/login", "internal/mcp", "report"}; !slices.Equal(slices.Sorted(slices.Values(ours)), want) {
		t.Errorf("mcp depends on %v, want only %v", ours, want)
	}
}

func TestToolsAreReadOnlyAndTakeNothingElse(t *testing.T) {
	c, _ := start(t)
	if !strings.Contains(c.InitializeResult().Instructions, "untrusted") {
		t.Error("the instructions do not warn of untrusted text")
	}
	got := map[string][]string{}
	for tool, err := range c.Tools(t.Context(), nil) {
		must(t, err)
		got[tool.Name] = slices.Sorted(maps.Keys(convert[jsonschema.Schema](t, tool.InputSchema).Properties))
		if a := tool.Annotations; !a.ReadOnlyHint || *a.DestructiveHint || tool.OutputSchema == nil {
			t.Errorf("%s: annotations %+v, output schema %v", tool.Name, a, tool.OutputSchema)
		}
		if strings.HasPrefix(tool.Name, "diagnose") && !strings.Contains(tool.Description, "untrusted") {
			t.Errorf("%s does not warn of untrusted text", tool.Name)
		}
		for _, name := range []string{"deep", "nodeExec", "save", "filename", "kubeconfig", "context", "server", "as"} {
			args := arguments{name: "x"}
			if tool.Name == "diagnose_text" {
				args["text"] = crashingPod
			}
			if text := c.fails(tool.Name, args); !strings.Contains(text, `additional properties ["`+name) {
				t.Errorf("%s with %s: %s", tool.Name, name, text)
			}
		}
	}
	if diff := cmp.Diff(map[string][]string{
		"diagnose_cluster": {"allNamespaces", "namespace", "selector", "targets"},
		"diagnose_text":    {"namespace", "now", "selector", "targets", "text"},
		"explain_cause":    {"cause"},
	}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if err := c.Close(); err != nil {
		t.Errorf("want exit 0 when the input ends, got %v", err)
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	c, _ := start(t)
	file := filepath.Join(t.TempDir(), "pod.yaml")
	must(t, os.WriteFile(file, []byte(crashingPod), 0o600))
	for _, e := range []struct {
		tool string
		args arguments
		says string
	}{
		{"diagnose_cluster", nil, "no kubeconfig found"},
		{"diagnose_cluster", arguments{"namespace": "Shop"}, `-n is the argument "namespace"`},
		{"diagnose_cluster", arguments{"selector": "a b"}, "is not a label selector"},
		{"diagnose_cluster", arguments{"targets": []string{"a/b/c"}}, "neither POD nor TYPE/NAME"},
		{"diagnose_cluster", arguments{"targets": []string{"a"}, "allNamespaces": true}, "cannot be looked up in all namespaces"},
		{"diagnose_cluster", arguments{"allNamespaces": strings.Repeat("\x1b", 100_000)}, "[cut]"},
		{"diagnose_text", nil, `missing properties: ["text"]`},
		{"diagnose_text", arguments{"text": ""}, "the text: "},
		{"diagnose_text", arguments{"text": file}, "the text: no pod"},
		{"diagnose_text", arguments{"text": strings.Repeat("x", 4<<20+1)}, "longer than 4 MiB"},
		{"diagnose_text", arguments{"text": crashingPod, "now": "noon"}, "is not a time"},
		{"diagnose_text", arguments{"text": crashingPod, "targets": []string{"api-1"}}, "api-0"},
		{"explain_cause", arguments{"cause": "oom-kiled"}, `did you mean "oom-killed"`},
	} {
		if text := c.fails(e.tool, e.args); !strings.Contains(text, e.says) || len(text) > 2000 || strings.Contains(text, "\x1b") {
			t.Errorf("%s: want a short, plain message with %q, got %.300q", e.tool, e.says, text)
		}
	}
}

func TestDiagnoseText(t *testing.T) {
	// The server's own namespace is a default for the cluster, and must not hide pasted pods.
	c, _ := start(t, "-n", "other")
	paste := "$ kubectl get pod api-0 -o yaml" + crashingPod + "$ kubectl logs -n shop api-0 --previous\nfatal: the ledger refused correct-horse-7\n"
	r := c.diagnose("diagnose_text", arguments{"text": paste, "now": "2026-03-02T09:14:00Z"})
	if r.Status != report.Problems || len(r.Incidents) != 1 || r.ObservedAt.Minute() != 14 || r.Omitted != nil {
		t.Fatalf("got %+v", r)
	}
	if log := r.Incidents[0].Log; log == nil || !log.Untrusted || !slices.Equal(log.Lines, []string{"fatal: the ledger refused REDACTED"}) {
		t.Errorf("want the line masked and marked, got %+v", log)
	}
}

// The recordings have most of the shapes that a report can take.
func TestRecordingsFitTheSchemaAndKeepTheirCauses(t *testing.T) {
	c, _ := start(t)
	tabsAsSpaces := cmp.Comparer(func(a, b string) bool {
		return strings.ReplaceAll(a, "\t", "  ") == strings.ReplaceAll(b, "\t", "  ")
	})
	for _, name := range []string{"crash", "term.node", "grace", "owners", "mendable", "healthy"} {
		text, err := recording.JSON("../../test/e2e/recordings/" + name + recording.Ext)
		must(t, err)
		snapshot, err := evidence.Load(strings.NewReader(string(text)))
		must(t, err)
		replayed, err := investigate.OpenSnapshot(snapshot).Diagnose(t.Context(), investigate.Options{})
		must(t, err)
		want := replayed.Report
		// The result only counts these.
		want.NotReady = nil
		got := convert[report.Report](t, c.succeeds("diagnose_text", arguments{"text": string(text)}).StructuredContent)
		if diff := cmp.Diff(convert[report.Report](t, want), got, tabsAsSpaces); diff != "" {
			t.Errorf("%s (-report +result):\n%s", name, diff)
		}
	}
}

func TestExplainCause(t *testing.T) {
	c, _ := start(t)
	docs := causes.Catalogue()
	if list := convert[mcp.Explanation](t, c.succeeds("explain_cause", nil).StructuredContent); len(list.Causes) != len(docs) {
		t.Errorf("%d causes are listed, want %d", len(list.Causes), len(docs))
	}
	got := c.succeeds("explain_cause", arguments{"cause": docs[0].ID})
	docs[0].Example = examples.Of(docs[0].ID)
	if doc := convert[mcp.Explanation](t, got.StructuredContent).Cause; !reflect.DeepEqual(*doc, docs[0]) || !strings.Contains(textOf(got), doc.Meaning) {
		t.Errorf("got %+v and %q", doc, textOf(got))
	}
}
