package finalizer

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Fit says how well a workload fits as a finalizer's controller.
type Fit uint8

const (
	// NoFit is an unrelated workload.
	NoFit Fit = iota
	// Resembles is a controller whose name shares a word with the finalizer's domain.
	Resembles
	// Named is the workload that the catalogue, the field manager or a Lease names.
	Named
)

// Clues is what is known of a finalizer before its controller is looked for.
type Clues struct {
	Finalizer string
	Manager   string
	Known     Known
}

var (
	// Tools that write a finalizer on someone's behalf and never remove it.
	tools = []string{"kubectl", "kube-controller-manager", "helm", "terraform", "argocd", "kustomize-controller", "oc", "k3s", "kubelite"}
	// Names that a controller gets from its binary or client library.
	genericManagers = []string{"manager", "controller", "operator", "main", "app", "agent", "server", "controller-manager", "go-http-client",
		"openapi-generator", "python", "python-requests", "kopf", "node-fetch", "okhttp", "fabric8-kubernetes-client", "unknown", "curl"}
	controllerWords = []string{"operator", "controller", "manager", "ctrl", "reconciler", "agent"}
	genericWords    = []string{"finalizer", "finalizers", "k8s", "x-k8s", "kubernetes", "example", "internal", "apps", "api", "pod", "pods"}
)

// SetByTool reports whether the finalizer came from a manifest or a pod template.
func (c Clues) SetByTool() bool {
	return slices.ContainsFunc(tools, func(t string) bool { return c.Manager == t || strings.HasPrefix(c.Manager, t+"-") })
}

// Program is the name of the program that added the finalizer, if that says which it is.
func (c Clues) Program() string {
	name := strings.ReplaceAll(strings.ToLower(c.Manager), "_", "-")
	if c.SetByTool() || slices.Contains(genericManagers, name) {
		return ""
	}
	return name
}

func (c Clues) domain() string {
	domain, _, _ := strings.Cut(strings.ToLower(c.Finalizer), "/")
	return domain
}

// keyword is the most specific label of the finalizer's domain.
func (c Clues) keyword() string {
	parts := strings.Split(c.domain(), ".")
	for _, part := range parts[:max(len(parts)-1, 1)] {
		if !slices.Contains(genericWords, part) {
			return part
		}
	}
	return ""
}

// Fit rates a workload by its name and labels.
func (c Clues) Fit(workload metav1.Object) Fit {
	name, labels := workload.GetName(), workload.GetLabels()
	names := []string{name, labels["app"], labels["app.kubernetes.io/name"]}
	for _, usual := range c.Known.Workloads {
		if name == usual || strings.HasSuffix(name, "-"+usual) {
			return Named
		}
	}
	program := c.Program()
	if program != "" && (name == program || strings.HasSuffix(name, "-"+program)) {
		return Named
	}
	// Charts give one app label to a controller, its webhook and its UI.
	if hasWord(name, "webhook") || hasWord(name, "ui") {
		return NoFit
	}
	controls := slices.ContainsFunc(controllerWords, func(w string) bool { return hasWord(name, w) })
	if program != "" && (slices.Contains(names, program) || controls && hasWord(name, program)) {
		return Named
	}
	if keyword := c.keyword(); controls && keyword != "" && (hasWord(name, keyword) || workload.GetNamespace() == keyword+"-system") {
		return Resembles
	}
	return NoFit
}

// FitsLease reports whether a Lease looks like the controller's own. Scaffolded
// operators name theirs after the domain that their finalizers have.
func (c Clues) FitsLease(name string) bool {
	program, domain := c.Program(), c.domain()
	return name == c.Known.Lease || program != "" && hasWord(strings.ReplaceAll(name, ".", "-"), program) ||
		strings.Count(domain, ".") >= 1 && c.keyword() != "" && (name == domain || strings.HasSuffix(name, "."+domain))
}

func hasWord(name, word string) bool { return strings.Contains("-"+name+"-", "-"+word+"-") }
