// Package finalizer says who owns a finalizer and what it guards.
package finalizer

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"
)

// Owner is a controller that is known to set finalizers.
type Owner struct {
	Name string `json:"owner"`
	// BuiltIn marks a controller inside kube-controller-manager.
	BuiltIn bool `json:"builtIn"`
	// Hidden marks a controller that often has no pod to find, or none of a
	// predictable name, so that finding none proves nothing.
	Hidden bool `json:"hidden"`
	// Workloads are its usual names. An install may add a prefix.
	Workloads []string `json:"workloads"`
	// Lease is the usual name of its leader-election Lease.
	Lease string `json:"lease"`
}

// Known is a catalogued finalizer.
type Known struct {
	Owner
	// Guards is the work that it waits for, and Leaks what removing it by hand may cost.
	Guards, Leaks string
}

//go:embed catalogue.yaml
var catalogueYAML []byte

type entry struct {
	pattern *regexp.Regexp
	Known
}

var catalogue = sync.OnceValue(func() []entry {
	var owners []struct {
		Owner
		Finalizers []struct {
			Names  []string `json:"names"`
			Guards string   `json:"guards"`
			Leaks  string   `json:"leaks"`
		} `json:"finalizers"`
	}
	if err := yaml.UnmarshalStrict(catalogueYAML, &owners); err != nil {
		panic(fmt.Sprintf("the embedded finalizer catalogue is invalid: %v", err))
	}
	var out []entry
	for _, o := range owners {
		for _, f := range o.Finalizers {
			for _, name := range f.Names {
				pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(name), `\*`, ".*") + "$")
				out = append(out, entry{pattern, Known{o.Owner, f.Guards, f.Leaks}})
			}
		}
	}
	return out
})

// Lookup finds a finalizer in the catalogue.
func Lookup(name string) (Known, bool) {
	for _, e := range catalogue() {
		if e.pattern.MatchString(name) {
			return e.Known, true
		}
	}
	return Known{}, false
}
