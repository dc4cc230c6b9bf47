package cli

import (
	"path/filepath"
	"strings"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/redact"
)

// connection is what printed commands repeat of the connection flags.
func (k kubeFlags) connection() evidence.Connection {
	c := evidence.Connection{
		Kubeconfig: absolute(*k.KubeConfig), Context: *k.Context, Cluster: *k.ClusterName,
		Server: redact.WithoutUserinfo(*k.APIServer), ProxyURL: redact.WithoutUserinfo(*k.ProxyURL),
		TLSServerName: *k.TLSServerName, CertificateAuthority: absolute(*k.CAFile), InsecureSkipTLSVerify: *k.Insecure,
		User: *k.AuthInfoName, Username: *k.Username, ClientCertificate: absolute(*k.CertFile), ClientKey: absolute(*k.KeyFile),
		As: *k.Impersonate, AsUID: *k.ImpersonateUID, AsGroups: *k.ImpersonateGroup, AsUserExtra: *k.ImpersonateUserExtra,
	}
	switch {
	case *k.BearerToken != "":
		c.Withheld = evidence.Token
	case k.Password != nil && *k.Password != "", strings.Contains(*k.APIServer+*k.ProxyURL, "@"):
		c.Withheld = evidence.Password
	}
	return c
}

// kubectlConfig is a command on the kubeconfig that the user chose.
func (k kubeFlags) kubectlConfig(args ...string) string {
	return evidence.Connection{Kubeconfig: absolute(*k.KubeConfig)}.Kubectl("", append([]string{"config"}, args...)...)
}

// absolute keeps a path true in another folder, where a file of the same name
// may be another cluster's.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return full
	}
	return path
}
