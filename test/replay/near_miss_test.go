package replay_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/saved"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

var declaration = regexp.MustCompile(`(?m)^kind: (\w+)\nmetadata:\s+\{?name: ([\w.-]+)(?:, namespace: ([\w-]+))?`)

// declared lists a fault file's objects, and a pod for each that may own one. A scan records no healthy pod.
func declared(t *testing.T, f expect.Fault) (refs []report.Ref) {
	t.Helper()
	text, err := os.ReadFile(f.Path)
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range declaration.FindAllStringSubmatch(string(text), -1) {
		ref := report.Ref{Kind: m[1], Namespace: f.Name, Name: m[2]}
		if m[3] != "" {
			ref.Namespace = m[3]
		}
		refs = append(refs, ref)
		if strings.HasSuffix(ref.Kind, "Set") || ref.Kind == "Deployment" || ref.Kind == "Job" {
			refs = append(refs, evidence.Pods.Ref(ref.Namespace, ref.Name+"-0"))
		}
	}
	return refs
}

func recorded(s *evidence.Snapshot) (refs []report.Ref) {
	for _, q := range s.Queries() {
		a, _ := s.Lookup(q)
		for _, o := range a.Objects {
			if q.Verb != evidence.EventsOf {
				refs = append(refs, q.Ref(o.GetNamespace(), o.GetName()))
			}
		}
	}
	return refs
}

func TestNearMisses(t *testing.T) {
	for _, f := range load(t, faults, synthetic) {
		t.Run(f.Name, func(t *testing.T) {
			var all []diagnose.Trial
			objects := declared(t, f)
			for _, path := range filesOf(t, f.Name) {
				snapshot := open(t, path)
				// A rule that the recorded run passed over may ask for more, which the other answers can imply.
				trials, err := expect.Trials(t.Context(), snapshot, saved.New(snapshot))
				if err != nil {
					t.Fatal(err)
				}
				all, objects = append(all, trials...), append(objects, recorded(snapshot)...)
			}
			for _, problem := range f.CheckSilent(all, objects) {
				t.Error(problem)
			}
		})
	}
}
