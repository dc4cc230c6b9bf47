package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/nearest"
	"github.com/podcause/podcause/internal/redact"
	"github.com/podcause/podcause/internal/source/cluster"
)

var errNoKubeconfig = errors.New("no kubeconfig found; set KUBECONFIG or pass --kubeconfig (`kubectl podcause demo` needs no cluster)")

// kubeFlags are kubectl's connection flags.
type kubeFlags struct{ *genericclioptions.ConfigFlags }

func (a *app) addConnectionFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	a.kube.WithDeprecatedPasswordFlag().AddFlags(flags)
	flags.Lookup("namespace").Usage = "the `NAMESPACE` to check (default: the context's namespace)"
	for _, name := range []string{"kubeconfig", "certificate-authority", "client-certificate", "client-key", "cache-dir"} {
		completeFlag(root, name, completeFiles)
	}
	completeFlag(root, "context", completeKubeconfig(a, func(c clientcmdapi.Config) map[string]*clientcmdapi.Context { return c.Contexts }))
	completeFlag(root, "cluster", completeKubeconfig(a, func(c clientcmdapi.Config) map[string]*clientcmdapi.Cluster { return c.Clusters }))
	completeFlag(root, "user", completeKubeconfig(a, func(c clientcmdapi.Config) map[string]*clientcmdapi.AuthInfo { return c.AuthInfos }))
}

// connect prepares a client, and sends nothing. If deep reaches nodes, the caller must call closeNodes.
func (k kubeFlags) connect(deep deepFlags) (*investigate.Input, error) {
	config, err := k.restConfig()
	if err != nil {
		return nil, err
	}
	namespace, _, err := k.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	options := cluster.Options{UserAgent: "kubectl-podcause/" + currentVersion(), AllowDryRun: deep.allows(deepAdmission), Connection: k.connection()}
	if deep.usesPod() {
		// This ignores -n, which often names a namespace that is being deleted or that admits no privileged pod.
		_, current := k.currentContext()
		options.NodePodNamespace = cmp.Or(deep.nodeNamespace, current.Namespace, metav1.NamespaceDefault)
	}
	in, err := investigate.OpenCluster(config, namespace, options)
	if err == nil {
		in.Nodes, err = deep.nodeSource(in.Cluster)
	}
	return in, err
}

// currentContext returns the context in use. It is empty if the kubeconfig lacks it.
func (k kubeFlags) currentContext() (name string, current *clientcmdapi.Context) {
	raw, _ := k.ToRawKubeConfigLoader().RawConfig()
	name = cmp.Or(*k.Context, raw.CurrentContext)
	return name, cmp.Or(raw.Contexts[name], &clientcmdapi.Context{})
}

func (k kubeFlags) restConfig() (*rest.Config, error) {
	raw, err := k.ToRawKubeConfigLoader().RawConfig()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the kubeconfig %s does not exist", *k.KubeConfig)
	case err != nil:
		return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	contextName, current := k.currentContext()
	hasContext := raw.Contexts[contextName] != nil
	if contextName != "" && !hasContext {
		return nil, k.missingContext(raw, contextName)
	}
	config, err := k.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}

	clusterName := cmp.Or(*k.ClusterName, current.Cluster)
	named := *k.APIServer != "" || os.Getenv("KUBERNETES_MASTER") != "" ||
		raw.Clusters[clusterName] != nil && raw.Clusters[clusterName].Server != ""
	// With no server named, client-go falls back on localhost:8080, where any
	// unrelated program may listen.
	switch {
	case named || config.Host != clientcmd.ClusterDefaults.Server:
		return config, nil
	case clusterName != "" || hasContext:
		return nil, fmt.Errorf("the kubeconfig gives no server for cluster %q; see `%s`", clusterName, k.kubectlConfig("view"))
	case len(raw.Contexts)+len(raw.Clusters) > 0:
		return nil, fmt.Errorf("the kubeconfig has no current context; pass --context, or run `%s`", k.kubectlConfig("use-context", "NAME"))
	}
	return inCluster(config)
}

// inCluster uses the pod's ServiceAccount. client-go does that by itself only
// when no flag such as --as or --request-timeout has changed the defaults.
func inCluster(flags *rest.Config) (*rest.Config, error) {
	config, err := rest.InClusterConfig()
	switch {
	case errors.Is(err, rest.ErrNotInCluster):
		return nil, errNoKubeconfig
	case err != nil:
		return nil, fmt.Errorf("no kubeconfig found, and this pod has no ServiceAccount token: %w", err)
	}
	config.Impersonate, config.Timeout, config.DisableCompression = flags.Impersonate, flags.Timeout, flags.DisableCompression
	return config, nil
}

func (k kubeFlags) missingContext(raw clientcmdapi.Config, name string) error {
	if clientcmdapi.IsConfigEmpty(&raw) {
		return errNoKubeconfig
	}
	if near, ok := nearest.Name(name, slices.Sorted(maps.Keys(raw.Contexts))); ok {
		return fmt.Errorf("the kubeconfig has no context %q; did you mean %q?", name, near)
	}
	return fmt.Errorf("the kubeconfig has no context %q; `%s` lists them", name, k.kubectlConfig("get-contexts"))
}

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
