package evidence

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func answerOf(t testing.TB, q Query, manifest string) map[Query]Answer {
	t.Helper()
	o := NewObject(q)
	if err := yaml.UnmarshalStrict([]byte(manifest), o); err != nil {
		t.Fatal(err)
	}
	return map[Query]Answer{q: {State: Present, Objects: []Object{o}}}
}

// In these manifests, every word with "leak" in it must go and every "kept" must stay.
const leakyPod = `
metadata:
  name: api
  namespace: shop
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: leak1
    example.com/api-token: leak2
    example.com/owner: kept
  managedFields:
  - {manager: leak3, fieldsV1: {"f:spec": {}}}
  - {manager: kept, fieldsV1: {"f:spec": {"f:leak4": {}}, "f:metadata": {"f:finalizers": {'v:"kept"': {}}}}}
spec:
  containers:
  - name: api
    command: [app, --password]
    args: [leak5, --mode=kept]
    env:
    - {name: DB_PASSWORD, value: echoed-leak-in-LOG}
    - {name: DB_URL, value: "postgres://kept:leak6@kept:5432"}
    livenessProbe: {httpGet: {port: 80, path: "/kept?token=leak7", httpHeaders: [{name: X-Api-Key, value: leak8}]}}
    lifecycle: {preStop: {exec: {command: [sh, -c, "PGPASSWORD=leak9 kept"]}}}
status:
  conditions: [{type: Ready, status: "False", message: "kept token=leak10"}]
  containerStatuses: [{name: api, lastState: {terminated: {message: "kept echoed-leak-in-LOG"}}}]
`

func TestNoCredentialEnters(t *testing.T) {
	s := NewSnapshot(Scope{})
	s.Now = time.Unix(1e9, 0)
	kept := 0
	for q, manifest := range map[Query]string{
		{Verb: Get, Type: Pods.Type}:       leakyPod,
		{Verb: Get, Type: CronJobs.Type}:   `spec: {jobTemplate: {spec: {template: {spec: {initContainers: [{name: kept, env: [{name: TOKEN, value: leak}]}]}}}}}`,
		{Verb: Get, Type: Secrets.Type}:    `{data: {kept: leak}, stringData: {also-kept: leak}}`,
		{Verb: Index, Type: Secrets.Type}:  `metadata: {annotations: {example.com/copy: leak, cert-manager.io/issuer-name: kept}}`,
		{Verb: Get, Type: ConfigMaps.Type}: `{data: {DB_PASSWORD: leak, app.yaml: "host: kept\npassword: a leak\n"}, binaryData: {kept: leak}}`,
		{Verb: Get, Type: Nodes.Type}:      `status: {images: [{names: [leak]}]}`,
	} {
		answers := answerOf(t, q, manifest)
		s.Add(answers)
		if diff := cmp.Diff(answerOf(t, q, manifest), answers, cmp.AllowUnexported(Answer{})); diff != "" {
			t.Errorf("the source's own %s was changed: %s", q.Kind, diff)
		}
		kept += strings.Count(manifest, "kept")
	}
	aboutPod := func(verb Verb) Query { return Query{Verb: verb, Type: Pods.Type, Namespace: "shop", Name: "api"} }
	event := Query{Verb: List, Type: Events.Type}
	s.Add(map[Query]Answer{
		aboutPod(ReadLog):  {State: Present, Log: &Log{Lines: []LogLine{{At: time.Now(), Text: "kept \xff echoed-leak-in-LOG"}}}},
		aboutPod(TryWrite): {State: Present, DryRun: &DryRun{Message: "kept password=leak"}},
		aboutPod(EventsOf): answerOf(t, event, `{involvedObject: {namespace: shop, name: api}, message: kept echoed-leak-in-LOG}`)[event],
	})
	kept += 3

	file := saved(t, s)
	if strings.Contains(file, "leak") || strings.Contains(file, "bGVhaw") || strings.Count(file, "kept") != kept {
		t.Errorf("want no leak and %d kept in:\n%s", kept, file)
	}
	if diff := cmp.Diff(s.answers, load(t, file).answers, cmp.AllowUnexported(Answer{})); diff != "" {
		t.Errorf("a replay sees other evidence: %s", diff)
	}
}

func TestALongConfigValueIsCutOnce(t *testing.T) {
	s := NewSnapshot(Scope{})
	s.Now = time.Unix(1e9, 0)
	s.Add(answerOf(t, Query{Verb: Get, Type: ConfigMaps.Type}, `data: {big: "`+strings.Repeat(`pass=x\n`, 20000)+`"}`))
	got := ConfigMaps.Get(NewReader(s), "", "").Or(nil).Data["big"]
	if len(got) > maxConfigBytes || !strings.HasSuffix(got, "pass=REDACTED"+CutMark) {
		t.Errorf("got %d bytes that end in %q", len(got), got[len(got)-40:])
	}
	if file := saved(t, s); saved(t, load(t, file)) != file {
		t.Error("loading cut it again")
	}
}

func BenchmarkAddPod(b *testing.B) {
	answers := answerOf(b, Query{Verb: Get, Type: Pods.Type}, leakyPod)
	for b.Loop() {
		NewSnapshot(Scope{}).Add(answers)
	}
}
