package evidence

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// shortNames has the types that TYPE/NAME can name without an API server's help, and kubectl's short names for them.
var shortNames = map[Type][]string{
	Pods.Type:                   {"po"},
	Nodes.Type:                  {"no"},
	Namespaces.Type:             {"ns"},
	Services.Type:               {"svc"},
	ConfigMaps.Type:             {"cm"},
	Secrets.Type:                nil,
	PVCs.Type:                   {"pvc"},
	Volumes.Type:                {"pv"},
	ReplicationControllers.Type: {"rc"},
	Deployments.Type:            {"deploy"},
	ReplicaSets.Type:            {"rs"},
	StatefulSets.Type:           {"sts"},
	DaemonSets.Type:             {"ds"},
	Jobs.Type:                   nil,
	CronJobs.Type:               {"cj"},
	PDBs.Type:                   {"pdb"},
	NetworkPolicies.Type:        {"netpol"},
	StorageClasses.Type:         {"sc"},
}

// CommonTypes lists the types that TYPE/NAME can name without an API server's help.
func CommonTypes() []Type { return slices.SortedFunc(maps.Keys(shortNames), CompareTypes) }

// CompareTypes orders types by kind.
func CompareTypes(a, b Type) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.APIVersion, b.APIVersion))
}

// CompareNames orders objects by namespace and name.
func CompareNames(a, b Object) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

// TypeName is a type as kubectl takes it: RESOURCE[[.VERSION].GROUP].
type TypeName struct{ Resource, qualifier string }

// ParseTypeName reads the TYPE of TYPE/NAME.
func ParseTypeName(name string) TypeName {
	resource, qualifier, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(name), "."), ".")
	return TypeName{resource, qualifier}
}

// Allows reports whether the name fits a group and version.
func (n TypeName) Allows(apiVersion string) bool {
	gvk := Type{APIVersion: apiVersion}.GVK()
	return n.qualifier == "" || n.qualifier == gvk.Group || n.qualifier == strings.TrimSuffix(gvk.Version+"."+gvk.Group, ".")
}

// Matches reports whether the name is a resource's plural, singular, kind or short name.
func (n TypeName) Matches(r metav1.APIResource) bool {
	return n.Resource != "" && slices.Contains(slices.Concat([]string{r.Name, r.SingularName, strings.ToLower(r.Kind)}, r.ShortNames), n.Resource)
}

// Find returns the first of the types that has this name. It needs no discovery, and guesses each plural from its kind.
func (n TypeName) Find(types []Type) (Type, bool) {
	for _, t := range types {
		plural, _ := meta.UnsafeGuessKindToResource(t.GVK())
		if n.Allows(t.APIVersion) && n.Matches(metav1.APIResource{Name: plural.Resource, Kind: t.Kind, ShortNames: shortNames[t]}) {
			return t, true
		}
	}
	return Type{}, false
}
