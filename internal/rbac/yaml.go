package rbac

import (
	"fmt"
	"strings"

	"github.com/podcause/podcause/internal/render"
)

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
