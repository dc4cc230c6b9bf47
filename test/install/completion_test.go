//go:build e2e

package install

import (
	"slices"
	"strings"
	"testing"
)

// checkCompletion asks kubectl as its completion scripts for every shell do.
func checkCompletion(t *testing.T, u user) {
	pod := findBrokenPod(t)
	offers := func(words ...string) []string {
		var found []string
		for line := range strings.Lines(u.run(t, append([]string{"KUBECONFIG=" + pod.kubeconfig, "kubectl", "__complete"}, words...)...)) {
			word, _, _ := strings.Cut(strings.TrimSpace(line), "\t")
			found = append(found, word)
		}
		return found
	}

	for _, c := range []struct {
		words []string
		want  string
	}{
		{[]string{"podc"}, "podcause"},
		{[]string{"podcause", "rel"}, "release"},
		{[]string{"podcause", "--dee"}, "--deep"},
		{[]string{"podcause", "release", "--fin"}, "--finalizer"},
		{[]string{"podcause", "-o", ""}, "json"},
		{[]string{"podcause", "explain", "oom"}, "oom-killed"},
		{[]string{"podcause", "--context", ""}, "reader"},
		{[]string{"podcause", "-n", "team-"}, pod.namespace},
		{[]string{"podcause", "-n", pod.namespace, ""}, pod.name},
		{[]string{"podcause", "-n", pod.namespace, "pod/"}, "pod/" + pod.name},
		{[]string{"podcause", "release", "-n", pod.namespace, ""}, pod.name},
	} {
		// The last line is a directive to the shell, and 4 keeps it from offering file names.
		if got := offers(c.words...); !slices.Contains(got, c.want) || got[len(got)-1] != ":4" {
			t.Errorf("kubectl %q offers %q, want %q and no files", c.words, got, c.want)
		}
	}
	if got := offers("podcause", "-n", "default", ""); slices.Contains(got, pod.name) {
		t.Errorf("%s is offered in a namespace that is not its own", pod.name)
	}
}
