package cli

import (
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
of them. Each is enough by itself. No binding is printed, so applying them
grants nothing yet. It needs no cluster.

podcause-read leaves out Secrets and nodes/proxy, which give away far more than
a diagnosis shows. Without them a report has gaps, and a few causes are vaguer.`,
		Example: `  kubectl podcause rbac | kubectl apply -f -
  kubectl podcause rbac read --kubelet   # one role, with nodes/proxy

  # Grant a role in the whole cluster...
  kubectl create clusterrolebinding podcause-ana \
    --clusterrole=podcause-read --user=ana
  # ...or in one namespace, which hides nodes and admission rules.
  kubectl create rolebinding podcause-ana -n shop \
    --clusterrole=podcause-read --user=ana`,
		Args:      atMost(1),
		ValidArgs: roleCompletions(),
		RunE: func(_ *cobra.Command, args []string) error {
			roles := rbac.Roles(options)
			if len(args) > 0 {
				role, err := findRole(roles, args[0])
				if err != nil {
					return err
				}
				roles = []rbac.Role{role}
			}
			_, err := io.WriteString(a.out, rbac.YAML(roles...))
			return err
		},
	}
	cmd.Flags().BoolVar(&options.Secrets, "secrets", false, "also allow reading Secrets, which shows their values to the role's holder")
	cmd.Flags().BoolVar(&options.Kubelet, "kubelet", false, "also allow nodes/proxy, which lets the role's holder run commands in any pod; release always has it")
	return cmd
}

func findRole(roles []rbac.Role, name string) (rbac.Role, error) {
	if name == "read-only" {
		name = "read"
	}
	if i := slices.IndexFunc(roles, func(r rbac.Role) bool { return r.Use == name || r.Name() == name }); i >= 0 {
		return roles[i], nil
	}
	return rbac.Role{}, fmt.Errorf("no role is called %q; choose read, deep or release", name)
}

func roleCompletions() (found []cobra.Completion) {
	for _, role := range rbac.Roles(rbac.Options{}) {
		found = append(found, cobra.CompletionWithDesc(role.Use, role.Allows))
	}
	return found
}
