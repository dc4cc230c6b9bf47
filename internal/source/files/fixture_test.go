package files

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	_ "embed"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/podcause/podcause/internal/evidence"
)

// crashing is the pod shop/api, whose container app is in a loop beside a healthy proxy.
//
//go:embed testdata/pod.yaml
var crashing string

const healthy = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web","namespace":"shop","uid":"w","labels":{"app":"web"}},
"spec":{"nodeName":"n1","containers":[{"name":"app"}]},"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func asJSON(text string) string { return string(must(yaml.YAMLToJSON([]byte(text)))) }

func listOf(kind string, items ...string) string {
	return `{"apiVersion":"v1","kind":"` + kind + `","items":[` + strings.Join(items, ",") + "]}"
}

// tree maps paths to content.
type tree map[string]string

func (files tree) folder(t *testing.T) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (files tree) tar() string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(0, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name])), Mode: 0o600}))
		must(w.Write([]byte(files[name])))
	}
	must(0, w.Close())
	return out.String()
}

func (files tree) zip() string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(must(w.Create(name)).Write([]byte(files[name])))
	}
	must(0, w.Close())
	return out.String()
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return out.String()
}

func piped(text string) (Result, error) {
	return Read(context.Background(), Options{Paths: []string{Stdin}, Stdin: strings.NewReader(text)})
}

// given reads each text as a file of its own.
func given(t *testing.T, texts ...string) (Result, error) {
	var paths []string
	for _, text := range texts {
		paths = append(paths, filepath.Join(tree{"in": text}.folder(t), "in"))
	}
	return Read(context.Background(), Options{Paths: paths})
}

func ask(s *Source, q evidence.Query) evidence.Answer {
	return must(s.Fetch(context.Background(), []evidence.Query{q}))[q]
}

func scan(s *Source) evidence.Answer {
	return ask(s, evidence.Query{Verb: evidence.Scan, Type: evidence.Pods.Type})
}

// lastWords is the last line of the failed run of shop/api.
func lastWords(s *Source) string {
	a := ask(s, evidence.Query{Verb: evidence.ReadLog, Type: evidence.Pods.Type, Namespace: "shop", Name: "api", Container: "app", Previous: true})
	if a.Log == nil || len(a.Log.Lines) == 0 {
		return a.State.String()
	}
	return a.Log.Lines[len(a.Log.Lines)-1].Text
}

func stateOf(s *Source, t evidence.Type, namespace string) evidence.State {
	return ask(s, evidence.Query{Verb: evidence.Get, Type: t, Namespace: namespace, Name: "nothing"}).State
}
