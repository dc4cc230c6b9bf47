package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/rbac"
)

func (a *app) rbacCommand() *cobra.Command {
	var options rbac.Options
	cmd := &cobra.Command{
		Use:   "rbac [read | deep | release]",
		Short: "Print the ClusterRoles for read-only use, --deep and release",
		Long: `Print the ClusterRoles podcause-read, podcause-deep and podcause-release, or one
of them. Each role works without the others. No binding is printed, so applying
the roles grants nothing until you bind one. This command needs no cluster.

podcause-read does not include Secrets or nodes/proxy, because they give far
more access than a diagnosis needs. Without them, a report lists what it could
not check, and a few causes are less precise.`,
		Example: `  kubectl podcause rbac | kubectl apply -f -
  kubectl podcause rbac read --kubelet   # one role, with nodes/proxy

  # Grant a role in the whole cluster...
  kubectl create clusterrolebinding podcause-ana \
    --clusterrole=podcause-read --user=ana
  # ...or in one namespace. Nodes and admission rules are then not checked.
  kubectl create rolebinding podcause-ana -n shop \
    --clusterrole=podcause-read --user=ana`,
		Args:      atMost(1),
		ValidArgs: roleCompletions(),
		RunE: func(_ *cobra.Command, args []string) error {
			roles := rbac.Roles(options)
			if len(args) > 0 {
				name := cmp.Or(map[string]string{"read-only": "read"}[args[0]], args[0])
				if roles = slices.DeleteFunc(roles, func(r rbac.Role) bool { return r.Use != name && r.Name() != name }); len(roles) == 0 {
					return fmt.Errorf("unknown role %q; choose read, deep or release", name)
				}
			}
			_, err := io.WriteString(a.out, rbac.YAML(roles...))
			return err
		},
	}
	cmd.Flags().BoolVar(&options.Secrets, "secrets", false, "also allow reading Secrets, so anyone with the role can see their values")
	cmd.Flags().BoolVar(&options.Kubelet, "kubelet", false, "also allow nodes/proxy, so anyone with the role can run commands in any pod; the release role always includes it")
	return cmd
}

func roleCompletions() (found []cobra.Completion) {
	for _, role := range rbac.Roles(rbac.Options{}) {
		found = append(found, cobra.CompletionWithDesc(role.Use, role.Allows))
	}
	return found
}
