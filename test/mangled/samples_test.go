package mangled

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/source/files"
	"github.com/podcause/podcause/report"
)

// sample is a text that shows a fault, and a healthy pod in the same form.
type sample struct {
	name, broken, healthy string
	// separator is what kubectl prints between the two.
	separator string
}

const (
	lab        = "../../internal/source/describe/testdata/lab"
	labHealthy = "optional"
	table      = "NAME   READY   STATUS    RESTARTS   AGE\nweb    1/1     Running   0          2d\njob    0/1     Completed 0          2d\n"
)

var (
	labBroken = []string{"c03", "c06", "c10", "no-exec-bit", "sidecar", "t01", "t03", "t09"}
	rows      = []string{
		"api    0/1     CrashLoopBackOff   7 (2m ago)   20m", "api    0/1     Completed   9 (30s ago)   25m", "api    1/1     Running   9 (30s ago)   25m",
		"api    0/1     ContainerStatusUnknown   1   3d", "api    1/2     NotReady   0   3h", "api    0/1     Error   1 (11s ago)   30s",
		"api    0/1     Init:0/1   0   45m", "api    1/1     Terminating   0   3d", "api    0/1     OOMKilled   3 (40s ago)   2m",
	}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func samples(t *testing.T) (all []sample) {
	t.Helper()
	described, asJSON, asYAML := map[string]string{}, map[string]string{}, map[string]string{}
	for text := range strings.SplitSeq(string(must(os.ReadFile(lab+".txt"))), "\n\n\n") {
		described[strings.Fields(text)[1]] = strings.TrimSuffix(text, "\n") + "\n"
	}
	var list struct{ Items []json.RawMessage }
	must(0, json.Unmarshal(must(os.ReadFile(lab+".json")), &list))
	for _, item := range list.Items {
		var pod struct{ Metadata struct{ Name string } }
		must(0, json.Unmarshal(item, &pod))
		asJSON[pod.Metadata.Name] = string(must(json.MarshalIndent(item, "", "    "))) + "\n"
		asYAML[pod.Metadata.Name] = string(must(yaml.JSONToYAML(item)))
	}
	item := func(name string) string {
		return "- " + strings.ReplaceAll(strings.TrimSpace(asYAML[name]), "\n", "\n  ") + "\n"
	}
	for _, name := range labBroken {
		all = append(all,
			sample{"describe/" + name, described[name], described[labHealthy], "\n\n"},
			sample{"json/" + name, asJSON[name], asJSON[labHealthy], ""},
			sample{"yaml/" + name, asYAML[name], asYAML[labHealthy], "---\n"},
		)
	}
	head, status, _ := strings.Cut(asYAML["c03"], "\nstatus:\n")
	all = append(all, sample{"yaml/status-first", strings.Replace(head, "\nspec:\n", "\nstatus:\n"+status+"spec:\n", 1) + "\n", asYAML[labHealthy], "---\n"})
	all = append(all, sample{"yaml/list", "apiVersion: v1\nitems:\n" + item(labHealthy) + item("c03") + "kind: List\n", asYAML[labHealthy], "---\n"})
	for _, row := range rows {
		all = append(all, sample{"table/" + strings.Join(strings.Fields(row)[1:3], "-"), row + "\n", table, ""})
	}
	for _, path := range must(filepath.Glob("testdata/*.txt")) {
		all = append(all, sample{"transcript/" + filepath.Base(path), string(must(os.ReadFile(path))), "$ kubectl get pods\n" + table, ""})
	}
	return all
}

func archive(texts ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for i, text := range texts {
		must(0, w.WriteHeader(&tar.Header{Name: "ticket/" + strconv.Itoa(i) + ".txt", Size: int64(len(text)), Mode: 0o600}))
		must(w.Write([]byte(text)))
	}
	must(0, w.Close())
	return out.String()
}

// diagnose scans texts as -f does. The last is standard input.
func diagnose(t *testing.T, texts ...string) (*report.Report, error) {
	t.Helper()
	options := files.Options{Stdin: strings.NewReader(texts[len(texts)-1])}
	for _, text := range texts[:len(texts)-1] {
		path := filepath.Join(t.TempDir(), "pods.txt")
		must(0, os.WriteFile(path, []byte(text), 0o600))
		options.Paths = append(options.Paths, path)
	}
	options.Paths = append(options.Paths, files.Stdin)
	read, err := files.Read(t.Context(), options)
	if err != nil {
		return nil, err
	}
	result, err := investigate.Run(t.Context(), investigate.Request{Source: read.Source, Scope: read.Source.DefaultScope(), Rounds: math.MaxInt})
	return result.Report, err
}
