//go:build e2e

package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

type k9sPlugin struct {
	ShortCut, Description, Command string
	Scopes, Args                   []string
	Background                     bool
}

func k9sPlugins(u user) string { return filepath.Join(u.home, ".config", "k9s", "plugins") }

// k9sViews holds the plugin that each view offers, by the view's resource.
type k9sViews map[string]k9sPlugin

// press does what k9s does on the plugin's key: it pastes its variables into
// each argument, and runs the command with no shell of its own.
func (v k9sViews) press(t *testing.T, u user, kubeconfig, namespace, resource, name string) string {
	t.Helper()
	p := v[resource]
	if p.ShortCut == "" || p.Background {
		t.Fatalf("no key would show a report in the view of %s: %+v", resource, p)
	}
	if resource == "nodes" || resource == "namespaces" {
		namespace = "-"
	}
	variables := strings.NewReplacer("$KUBECONFIG", kubeconfig, "$CONTEXT", "reader",
		"$NAMESPACE", namespace, "$RESOURCE_NAME", resource, "$NAME", name)
	args := []string{p.Command}
	for _, arg := range p.Args {
		args = append(args, variables.Replace(arg))
	}
	cmd := u.command(t, args...)
	cmd.Stdin = strings.NewReader("\n")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("k9s would report a failure: %v\n%s", err, out)
	}
	return string(out)
}

func checkK9s(t *testing.T, u user) {
	u.follow(t, "k9s")
	snippet, err := os.ReadFile(filepath.Join(k9sPlugins(u), "podcause.yaml"))
	must(t, err)
	var file struct{ Plugins map[string]k9sPlugin }
	must(t, yaml.UnmarshalStrict(snippet, &file))
	views := k9sViews{}
	for _, plugin := range file.Plugins {
		for _, resource := range plugin.Scopes {
			views[resource] = plugin
		}
	}

	pod := findBrokenPod(t)
	for _, c := range []struct{ name, kubeconfig, resource, object, want string }{
		{"a pod", pod.kubeconfig, "pods", pod.name, "oom-killed"},
		{"a namespace", pod.kubeconfig, "namespaces", pod.namespace, "oom-killed"},
		{"a list of kubeconfigs", os.DevNull + ":" + pod.kubeconfig, "pods", pod.name, "oom-killed"},
		{"a name stays one word", pod.kubeconfig, "pods", `a';b$(c)`, `a';b$(c)`},
	} {
		if got := views.press(t, u, c.kubeconfig, pod.namespace, c.resource, c.object); !strings.Contains(got, c.want) {
			t.Errorf("%s: no %q in:\n%s", c.name, c.want, got)
		}
	}
	// A missing object shows that the type was understood, without one of each in the cluster.
	for resource := range views {
		if got := views.press(t, u, pod.kubeconfig, pod.namespace, resource, "missing"); !strings.Contains(got, "not found") {
			t.Errorf("%s/missing:\n%s", resource, got)
		}
	}
}
