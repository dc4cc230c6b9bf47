package cli

import (
	"path/filepath"
	"strings"

	"github.com/podcause/podcause/internal/evidence"
)

// connection is what printed commands repeat of the connection flags.
func (a *app) connection() evidence.Connection {
	k := a.kube
	c := evidence.Connection{
		Kubeconfig: absolute(*k.KubeConfig), Context: *k.Context, Cluster: *k.ClusterName,
		Server: withoutUserinfo(*k.APIServer), ProxyURL: withoutUserinfo(*k.ProxyURL),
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
func (a *app) kubectlConfig(args ...string) string {
	return evidence.Connection{Kubeconfig: a.connection().Kubeconfig}.Kubectl("", append([]string{"config"}, args...)...)
}

// absolute keeps a path true in another folder, where a file of the same name
// may be another cluster's.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return full
	}
	return path
}

// withoutUserinfo drops a URL's user and password, and its query, which no request
// carries. The address need not parse, or have a scheme.
func withoutUserinfo(address string) string {
	if at := strings.LastIndexByte(address, '@'); at >= 0 {
		scheme, _, found := strings.Cut(address[:at], "://")
		if address = address[at+1:]; found {
			address = scheme + "://" + address
		}
	}
	address, _, _ = strings.Cut(address, "?")
	return address
}
