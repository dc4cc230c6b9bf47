// Package rbac describes the ClusterRoles that each way of using podcause needs.
package rbac

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/render"
	"github.com/podcause/podcause/internal/watch"
)

// Options add the reads that give away more than a diagnosis shows.
type Options struct {
	// Secrets allows reading Secrets. RBAC cannot allow their key names without their values.
	Secrets bool
	// Kubelet allows nodes/proxy, where a GET can also open a shell in a pod.
	Kubelet bool
}

// Role is a ClusterRole that is enough for its use when bound alone.
type Role struct {
	// Use is the role's name without its prefix.
	Use string
	// Allows and Risk are sentences for whoever reviews the role.
	Allows, Risk string
	Grants       []Grant
}

// Name is the ClusterRole's name.
func (r Role) Name() string { return "podcause-" + r.Use }

// Grant is the rules that are there for one reason.
type Grant struct {
	Why   string
	Rules []Rule
}

// Rule allows verbs on resources of one API group.
type Rule struct {
	Group     string
	Resources []string
	Verbs     []string
}

func core(resource string, verbs ...string) Rule {
	return Rule{Resources: []string{resource}, Verbs: verbs}
}

// Roles lists every role, weakest first.
func Roles(o Options) []Role { return []Role{Read(o), Deep(o), Release(o)} }

// Read is the role for every verb that only reads.
func Read(o Options) Role {
	role := Role{
		Use:    "read",
		Allows: "Diagnosis, watch and mcp.",
		Risk:   "Anyone with this role can read logs, ConfigMaps and pod specs, including any passwords in them.",
		Grants: reads(o),
	}
	if o.Secrets {
		role.Risk += " They can also read the values of Secrets."
	}
	if o.Kubelet {
		role.Risk += " Through nodes/proxy they can run commands in any pod, so the role is not read-only."
	}
	return role
}

// Deep is the role for a diagnosis with --deep.
func Deep(o Options) Role {
	return Role{
		Use:    "deep",
		Allows: "Everything in podcause-read, and --deep.",
		Risk: "RBAC cannot tell a dry run from a real write, so anyone with this role can really change and delete pods. " +
			"Anyone who can create a privileged pod has root access to every node.",
		Grants: append(reads(o),
			Grant{"--deep=admission: dry runs of the writes that a deletion needs, and checks of whether a controller is allowed to make them.", []Rule{
				core("pods", "patch", "delete"),
				core("pods/status", "patch"),
				{Group: "authorization.k8s.io", Resources: []string{"subjectaccessreviews"}, Verbs: []string{"create"}},
			}},
			Grant{"--deep=node: a short-lived privileged pod.", []Rule{core("pods", "create", "delete")}},
		),
	}
}

// Release is the role for the release verb.
func Release(o Options) Role {
	// Only the kubelet can show that a node is clear, or that it is not fenced.
	o.Kubelet = true
	return Role{
		Use:    "release",
		Allows: "Everything in podcause-read, and release.",
		Risk: "The safety checks run in the client, so anyone with this role can change or delete any pod without them. " +
			"Through nodes/proxy they can run commands in any pod.",
		Grants: append(reads(o), Grant{"release: the force delete, the removal of a finalizer, and the Event that records either.", []Rule{
			core("pods", "delete", "patch"),
			core("events", "create"),
		}}),
	}
}

func reads(o Options) []Grant {
	isWatched := func(t evidence.Type) bool { return slices.Contains(watch.Types(), t) }
	isLookedUp := func(t evidence.Type) bool { return !isWatched(t) && t != evidence.Secrets.Type }
	grants := []Grant{
		{"The objects that podcause diagnoses, and their Events. Only `podcause watch` uses the verb watch.", rulesFor(isWatched, "get", "list", "watch")},
		{"The objects and logs that podcause reads to find a cause.", append(rulesFor(isLookedUp, "get", "list"), core("pods/log", "get"))},
	}
	if o.Secrets {
		grants = append(grants, Grant{"The names of Secrets and of their keys. podcause drops the values, but these verbs return them.", []Rule{core("secrets", "get", "list")}})
	}
	if o.Kubelet {
		grants = append(grants, Grant{"The kubelet's running pods and log. A GET here can also exec in a pod, through a WebSocket.", []Rule{core("nodes/proxy", "get")}})
	}
	return grants
}

// rulesFor draws on the table of the types that rules read, so that a new one
// cannot be forgotten. It makes a rule for each API group.
func rulesFor(wanted func(evidence.Type) bool, verbs ...string) []Rule {
	var rules []Rule
	for _, r := range evidence.Resources() {
		if !wanted(r.Type) {
			continue
		}
		group := r.Type.GVK().Group
		if i := slices.IndexFunc(rules, func(rule Rule) bool { return rule.Group == group }); i >= 0 {
			rules[i].Resources = append(rules[i].Resources, r.Plural)
		} else {
			rules = append(rules, Rule{Group: group, Resources: []string{r.Plural}, Verbs: verbs})
		}
	}
	slices.SortFunc(rules, func(a, b Rule) int { return strings.Compare(a.Group, b.Group) })
	return rules
}

const width = 80

// YAML writes roles as documents for `kubectl apply`. It is written out here
// because an encoder would lose the comments.
func YAML(roles ...Role) string {
	var b strings.Builder
	for _, role := range roles {
		// A separator before the first too lets several outputs be joined.
		b.WriteString("---\n")
		wrap(&b, "# ", "# ", "Allows: "+role.Allows)
		wrap(&b, "# ", "# ", "Risk: "+role.Risk)
		fmt.Fprintf(&b, `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: %s
  labels:
    app.kubernetes.io/name: podcause
rules:
`, role.Name())
		for _, grant := range role.Grants {
			wrap(&b, "  # ", "  # ", grant.Why)
			for _, rule := range grant.Rules {
				fmt.Fprintf(&b, "  - apiGroups: [%q]\n", rule.Group)
				wrap(&b, "    resources: [", "      ", strings.Join(rule.Resources, ", ")+"]")
				fmt.Fprintf(&b, "    verbs: [%s]\n", strings.Join(rule.Verbs, ", "))
			}
		}
	}
	return b.String()
}

// wrap writes text in lines, the first after one prefix and the rest after another.
func wrap(b *strings.Builder, first, rest, text string) {
	b.WriteString(first + strings.Join(render.Wrap(text, width-len(first), width-len(rest)), "\n"+rest) + "\n")
}
