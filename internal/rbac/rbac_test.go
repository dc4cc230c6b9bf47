package rbac

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/podcause/podcause/internal/evidence"
)

// allowed reads a role back from its YAML, as a set of "VERB RESOURCE.GROUP".
func allowed(t *testing.T, role Role) sets.Set[string] {
	t.Helper()
	var parsed rbacv1.ClusterRole
	if err := yaml.UnmarshalStrict([]byte(YAML(role)), &parsed); err != nil || parsed.Kind != "ClusterRole" || parsed.Name != role.Name() {
		t.Fatalf("not the ClusterRole %s (%v):\n%s", role.Name(), err, YAML(role))
	}
	found := sets.New[string]()
	for _, rule := range parsed.Rules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					found.Insert(verb + " " + schema.GroupResource{Group: group, Resource: resource}.String())
				}
			}
		}
	}
	return found
}

func TestReadCoversWhatRulesRead(t *testing.T) {
	want := sets.New("get pods/log")
	for _, r := range evidence.Resources() {
		if name := (schema.GroupResource{Group: r.Type.GVK().Group, Resource: r.Plural}).String(); name != "secrets" {
			want.Insert("get "+name, "list "+name)
		}
	}
	for name := range strings.FieldsSeq(`pods events nodes namespaces persistentvolumeclaims replicationcontrollers
		replicasets.apps statefulsets.apps daemonsets.apps jobs.batch poddisruptionbudgets.policy`) {
		want.Insert("watch " + name)
	}
	if diff := cmp.Diff(sets.List(want), sets.List(allowed(t, Read(Options{})))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWhatEachAddsToRead(t *testing.T) {
	read := allowed(t, Read(Options{}))
	for name, c := range map[string]struct {
		role Role
		adds []string
	}{
		"secrets": {Read(Options{Secrets: true}), []string{"get secrets", "list secrets"}},
		"kubelet": {Read(Options{Kubelet: true}), []string{"get nodes/proxy"}},
		"deep": {Deep(Options{}), []string{
			"create pods", "create subjectaccessreviews.authorization.k8s.io", "delete pods", "patch pods", "patch pods/status",
		}},
		"release": {Release(Options{}), []string{"create events", "delete pods", "get nodes/proxy", "patch pods"}},
	} {
		got := allowed(t, c.role)
		if lost := read.Difference(got); len(lost) > 0 {
			t.Errorf("%s lacks %v", name, sets.List(lost))
		}
		if adds := sets.List(got.Difference(read)); !slices.Equal(adds, c.adds) {
			t.Errorf("%s adds %q, want %q", name, adds, c.adds)
		}
	}
}

func TestNoWildcardAndNoLongLine(t *testing.T) {
	for line := range strings.Lines(YAML(Roles(Options{Secrets: true, Kubelet: true})...)) {
		if strings.Contains(line, "*") || len(line) > width+1 {
			t.Errorf("%q", line)
		}
	}
}
