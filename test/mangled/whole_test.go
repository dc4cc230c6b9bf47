package mangled

import (
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/files"
	"github.com/podcause/podcause/test/recording"
)

func TestNoPodOfTheLabLooksDamaged(t *testing.T) {
	seen := map[string]bool{}
	for _, path := range must(filepath.Glob("../e2e/recordings/*" + recording.Ext)) {
		snapshot := must(recording.Load(path))
		for _, q := range snapshot.Queries() {
			answer, _ := snapshot.Lookup(q)
			for _, object := range answer.Objects {
				pod, ok := object.(*corev1.Pod)
				// What a kubelet says that it runs has no status.
				if !ok || q.Type != evidence.Pods.Type || pod.ResourceVersion == "" || seen[string(pod.UID)] {
					continue
				}
				seen[string(pod.UID)] = true
				read := must(files.Read(t.Context(), files.Options{Paths: []string{files.Stdin}, Stdin: strings.NewReader(string(must(yaml.Marshal(pod))))}))
				if limits := read.Source.DefaultScope().Files.Limits; len(limits) > 0 {
					t.Errorf("%s/%s: %+v", pod.Namespace, pod.Name, limits)
				}
			}
		}
	}
	if len(seen) < 100 {
		t.Errorf("the recordings have only %d pods", len(seen))
	}
}
