package objects

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

type fakeSink struct {
	names   []string
	objects []evidence.Object
	limits  []evidence.Limit
}

func (s *fakeSink) Object(t evidence.Type, o evidence.Object, _ evidence.Form) {
	s.names, s.objects = append(s.names, t.APIVersion+"/"+t.Kind+"/"+o.GetName()), append(s.objects, o)
}

func (s *fakeSink) Limit(l evidence.Limit) { s.limits = append(s.limits, l) }

func read(text string) (*fakeSink, Summary, error) {
	s := &fakeSink{}
	summary, err := Read(Input{Name: "in", Text: strings.NewReader(text)}, s)
	return s, summary, err
}

const (
	jsonA = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},"spec":{"containers":[{"name":"c","args":["}\"]"]}]}}`
	bareB = `{"metadata":{"name":"b"},"spec":{"containers":[{"name":"c"}],"novelty":true}}`
	yamlA = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\nspec:\n  containers:\n  - name: c\n    args:\n    - |\n      ---\n\n      - x\n"
	yamlB = "metadata:\n  name: b\nspec:\n  containers:\n  - name: c\n"
)

func item(text, indent string) string {
	return indent + "- " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  "+indent) + "\n"
}

var shapes = map[string]string{
	"JSON values":        jsonA + "\n" + bareB,
	"JSON on one line":   jsonA + bareB,
	"JSON array":         "[\n" + jsonA + ",\n" + bareB + "]",
	"JSON list":          `{"kind":"PodList","apiVersion":"v1","items":[` + jsonA + "," + bareB + "]}",
	"JSON kind last":     `{"apiVersion":"v1","items": [` + jsonA + "," + bareB + `],"kind":"List"}`,
	"array of lists":     `[{"items":[` + jsonA + `]},{"items":[` + bareB + `]}]`,
	"watch events":       `{"type":"ADDED","object":` + jsonA + "}\n" + `{"type":"ADDED","object":` + bareB + "}",
	"warning and prompt": "Warning: v1 is old\n" + jsonA + "\n" + bareB + "\n[me@host ~]$ ",
	"documents":          "---\n" + yamlA + "--- # next\n" + yamlB + "...\n",
	"no separator":       yamlA + yamlB,
	"YAML list":          "apiVersion: v1\nitems:\n" + item(yamlA, "") + item(yamlB, "") + "kind: List\n",
	"indented items":     "kind: PodList\nitems:\n  # all\n" + item(yamlA, "  ") + item(yamlB, "  "),
	"items alone":        item(yamlA, "") + item(yamlB, ""),
	"YAML after warning": "W0102 03:04:05.6 1 gcp.go:1] old: plugin: here\n" + yamlA + "---\n" + yamlB + "$ \n",
	"anchors":            "items:\n- metadata: {name: a}\n  spec: &s\n    containers: [{name: c}]\n- metadata: {name: b}\n  spec: *s\n",
	"items in brackets":  "kind: List\nitems: [" + jsonA + ", " + bareB + "]\n",
	"kyaml":              "---\n{\n  apiVersion: \"v1\",\n  items: [{\n    metadata: {\n      name: \"a\",\n    },\n    spec: {containers: [{name: \"c\",}],},\n  }, " + bareB + "],\n  kind: \"List\",\n}\n",
	"dots":               yamlA + "---\n" + strings.Replace(yamlB, "spec:", "  ...\n  uid: u\n...\nspec:", 1),
	"number for string":  jsonA + "\n" + yamlB + "    env:\n    - {name: PORT, value: 80}\n",
}

func TestEveryShapeGivesTheSamePods(t *testing.T) {
	for name, text := range shapes {
		s, _, err := read(text)
		if diff := cmp.Diff([]string{"v1/Pod/a", "v1/Pod/b"}, s.names); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
			continue
		}
		for _, o := range s.objects {
			if containers := o.(*corev1.Pod).Spec.Containers; len(containers) != 1 {
				t.Errorf("%s: %s has containers %v", name, o.GetName(), containers)
			}
		}
	}
}

func TestTypesComeFromTheListOrAnOlderVersion(t *testing.T) {
	s, summary, err := read("apiVersion: v1\nitems:\n- metadata: {name: s, namespace: ns}\nkind: ServiceList\n---\n" +
		"apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: p}\n---\n" +
		"apiVersion: events.k8s.io/v1\nkind: Event\nmetadata: {name: e}\nnote: pulled\nregarding: {name: a}\n")
	if diff := cmp.Diff([]string{"v1/Service/s", "policy/v1/PodDisruptionBudget/p", "v1/Event/e"}, s.names); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	if e := s.objects[2].(*corev1.Event); e.Message != "pulled" || e.InvolvedObject.Name != "a" {
		t.Errorf("the Event is %+v", e)
	}
	if l := summary.Lists[0]; !l.Only(evidence.Services.Type, "ns") || l.Only(evidence.Services.Type, "other") {
		t.Errorf("the list is %+v", l)
	}
}

func TestAListThatEndsEarlyHidesPods(t *testing.T) {
	for _, text := range []string{
		"apiVersion: v1\nitems:\n" + item(yamlA, ""),
		`{"kind":"PodList","metadata":{"continue":"x"},"items":[` + bareB + "]}",
	} {
		if s, summary, err := read(text); err != nil || len(s.limits) == 0 || !s.limits[len(s.limits)-1].HidesPods || !summary.Lists[0].Partial {
			t.Errorf("%q: %v, %+v", text, err, s.limits)
		}
	}
}

func TestALongYAMLListIsCutBetweenItems(t *testing.T) {
	one, count := item(yamlA, ""), 2*batchBytes/len(yamlA)
	s, _, err := read("items:\n" + strings.Repeat(one, count) + "- a: b: c\n")
	want := fmt.Sprintf("line %d:", 2+count*strings.Count(one, "\n"))
	if err == nil || !strings.HasPrefix(err.Error(), want) || len(s.names) == 0 {
		t.Errorf("got %d pods and %v; want the first batch and %s", len(s.names), err, want)
	}
}

var faults = map[string]string{
	"{\n\"items\": [\n" + jsonA + ",\n{\"metadata\":":      "line 4: the JSON is cut short",
	"{\n\"kind\": \"Pod\"\n  \"metadata\": {}}":            "line 3: expected JSON",
	"{\n\"kind\": \"Po\nd\"}":                              "line 2: expected a closing quote",
	"{\"kind\":\"Pod\",\n\"spec\":{\n\"containers\":7}}":   "line 3: expected []v1.Container for spec.containers",
	"\n\nkind: Pod\nmetadata:\n  name: a\n    uid: b\n":    "line 6: expected YAML",
	"{\n\"Items\": [{\"name\": \"a\"}]}":                   "line 2: this is the dump of a 2019 kubectl",
	"kind: Pod\nmetadata:\n  creationTimestamp: Tuesday\n": "line 1: the object that starts here has a bad value",
	strings.Repeat(`{"a":`, 300):                           "nest more than",
}

func TestFaultsNameTheirLine(t *testing.T) {
	for text, want := range faults {
		if _, _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range shapes {
		f.Add(text)
	}
	for text := range faults {
		f.Add(text)
	}
	f.Add("kind: Pod\nmetadata: {name: a, uid: b}\nstatus: {phase: Running}\nspec:\n  containers:\n  - name: c # ...\n    resources:\n      limits:\n        memory: 100")
	f.Fuzz(func(t *testing.T, text string) {
		s, summary, err := read(text)
		if fault, ok := errors.AsType[*Error](err); err != nil && (!ok || fault.Line < 1) {
			t.Errorf("the error has no line: %v", err)
		}
		if summary.Objects != len(s.objects) {
			t.Errorf("counted %d objects, and gave %d", summary.Objects, len(s.objects))
		}
	})
}
