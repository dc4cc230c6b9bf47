package evidence

import (
	"slices"

	"al.essio.dev/pkg/shellescape"
)

// Connection holds the flags with which the user chose a cluster and an identity.
// Printed commands repeat them, so that a pasted one reaches the same cluster as
// the same user. It holds the paths of key files, and never a credential.
type Connection struct {
	Kubeconfig string `json:"kubeconfig,omitempty"`
	Context    string `json:"context,omitempty"`

	Cluster               string `json:"cluster,omitempty"`
	Server                string `json:"server,omitempty"`
	ProxyURL              string `json:"proxyURL,omitempty"`
	TLSServerName         string `json:"tlsServerName,omitempty"`
	CertificateAuthority  string `json:"certificateAuthority,omitempty"`
	InsecureSkipTLSVerify bool   `json:"insecureSkipTLSVerify,omitempty"`

	User              string   `json:"user,omitempty"`
	Username          string   `json:"username,omitempty"`
	ClientCertificate string   `json:"clientCertificate,omitempty"`
	ClientKey         string   `json:"clientKey,omitempty"`
	As                string   `json:"as,omitempty"`
	AsUID             string   `json:"asUID,omitempty"`
	AsGroups          []string `json:"asGroups,omitempty"`
	AsUserExtra       []string `json:"asUserExtra,omitempty"`

	// Withheld is the kind of credential that the command line also held.
	Withheld Credential `json:"withheld,omitempty"`
}

// Credential is a kind of secret that a command line can hold.
type Credential string

// A password is given with --password, or in a URL.
const (
	Token    Credential = "token"
	Password Credential = "password"
)

// Kubectl returns a kubectl command. Every word is quoted for the shell, since
// most come from the cluster. The namespace may be empty.
func (c Connection) Kubectl(namespace string, args ...string) string {
	return shellescape.QuoteCommand(slices.Concat([]string{"kubectl"}, c.flags(namespace), args))
}

// Podcause returns the command that runs this tool on a target. The flags follow
// its name, since kubectl takes none before a plugin's.
func (c Connection) Podcause(namespace, target string, args ...string) string {
	return shellescape.QuoteCommand(slices.Concat([]string{"kubectl", "podcause"}, args, c.flags(namespace), []string{target}))
}

// Caution is the sentence that goes with a command which lacks a credential, or is empty.
func (c Connection) Caution() string {
	if c.Withheld == "" {
		return ""
	}
	return "Your " + string(c.Withheld) + " is left out of the command. Add it, or the command may run as another user."
}

func (c Connection) flags(namespace string) []string {
	var flags []string
	add := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				flags = append(flags, "--"+name+"="+value)
			}
		}
	}
	add("kubeconfig", c.Kubeconfig)
	add("context", c.Context)
	add("cluster", c.Cluster)
	add("server", c.Server)
	add("proxy-url", c.ProxyURL)
	add("tls-server-name", c.TLSServerName)
	add("certificate-authority", c.CertificateAuthority)
	if c.InsecureSkipTLSVerify {
		flags = append(flags, "--insecure-skip-tls-verify")
	}
	add("user", c.User)
	add("username", c.Username)
	add("client-certificate", c.ClientCertificate)
	add("client-key", c.ClientKey)
	add("as", c.As)
	add("as-uid", c.AsUID)
	add("as-group", c.AsGroups...)
	add("as-user-extra", c.AsUserExtra...)
	if namespace != "" {
		flags = append(flags, "-n", namespace)
	}
	return flags
}
