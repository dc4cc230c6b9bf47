package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/nearest"
	"github.com/podcause/podcause/internal/source/cluster"
)

var errNoKubeconfig = errors.New("no kubeconfig found; set KUBECONFIG or pass --kubeconfig (`kubectl podcause demo` needs no cluster)")

func (a *app) addConnectionFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	a.kube.WithDeprecatedPasswordFlag().AddFlags(flags)
	flags.Lookup("namespace").Usage = "look in this `NAMESPACE`, not the context's"
	for _, name := range []string{"kubeconfig", "certificate-authority", "client-certificate", "client-key", "cache-dir"} {
		completeFlag(root, name, completeFiles)
	}
	completeFlag(root, "context", completeKubeconfig(a, func(c clientcmdapi.Config) map[string]*clientcmdapi.Context { return c.Contexts }))
	completeFlag(root, "cluster", completeKubeconfig(a, func(c clientcmdapi.Config) map[string]*clientcmdapi.Cluster { return c.Clusters }))
	completeFlag(root, "user", completeKubeconfig(a, func(c clientcmdapi.Config) map[string]*clientcmdapi.AuthInfo { return c.AuthInfos }))
}

// connect prepares a client. It sends nothing. The caller must close the origin.
func (a *app) connect(deep deepFlags) (origin, error) {
	config, err := a.restConfig()
	if err != nil {
		return origin{}, err
	}
	namespace, _, err := a.kube.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return origin{}, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	config.WarningHandler = rest.NoWarnings{}
	options := cluster.Options{UserAgent: "kubectl-podcause/" + currentVersion(), AllowDryRun: deep.allows(deepAdmission), Connection: a.connection()}
	if deep.usesPod() {
		options.NodePodNamespace = cmp.Or(deep.nodeNamespace, a.contextNamespace())
	}
	live, err := cluster.New(config, options)
	if err != nil {
		return origin{}, err
	}
	from := origin{source: live, live: live, where: "the API server at " + withoutUserinfo(config.Host)}
	if from.nodes, err = deep.nodeSource(live); err != nil {
		return origin{}, err
	}
	if from.nodes != nil {
		from.source = withNodes{Source: from.nodes, typeResolver: live}
	}
	from.scope = func(typed evidence.Scope) (evidence.Scope, error) {
		typed.Namespace, typed.Connection = namespace, options.Connection
		typed.DeepAdmission, typed.DeepNode = options.AllowDryRun, from.nodes != nil
		return typed, nil
	}
	return from, nil
}

// withNodes is a cluster whose nodes can be captured.
type withNodes struct {
	evidence.Source
	typeResolver
}

// contextNamespace ignores -n, which often names a namespace that is being
// deleted or that admits no privileged pod.
func (a *app) contextNamespace() string {
	raw, _ := a.kube.ToRawKubeConfigLoader().RawConfig()
	if current := raw.Contexts[cmp.Or(*a.kube.Context, raw.CurrentContext)]; current != nil && current.Namespace != "" {
		return current.Namespace
	}
	return metav1.NamespaceDefault
}

func (a *app) restConfig() (*rest.Config, error) {
	raw, err := a.kube.ToRawKubeConfigLoader().RawConfig()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the kubeconfig %s does not exist", *a.kube.KubeConfig)
	case err != nil:
		return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	contextName := cmp.Or(*a.kube.Context, raw.CurrentContext)
	current := raw.Contexts[contextName]
	if contextName != "" && current == nil {
		return nil, a.missingContext(raw, contextName)
	}
	config, err := a.kube.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}

	clusterName := *a.kube.ClusterName
	if clusterName == "" && current != nil {
		clusterName = current.Cluster
	}
	named := *a.kube.APIServer != "" || os.Getenv("KUBERNETES_MASTER") != "" ||
		raw.Clusters[clusterName] != nil && raw.Clusters[clusterName].Server != ""
	// With no server named, client-go falls back on localhost:8080, where any
	// unrelated program may listen.
	switch {
	case named || config.Host != clientcmd.ClusterDefaults.Server:
		return config, nil
	case clusterName != "" || current != nil:
		return nil, fmt.Errorf("the kubeconfig gives no server for cluster %q; see `%s`", clusterName, a.kubectlConfig("view"))
	case len(raw.Contexts)+len(raw.Clusters) > 0:
		return nil, fmt.Errorf("the kubeconfig has no current context; pass --context, or run `%s`", a.kubectlConfig("use-context", "NAME"))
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

func (a *app) missingContext(raw clientcmdapi.Config, name string) error {
	if clientcmdapi.IsConfigEmpty(&raw) {
		return errNoKubeconfig
	}
	if near, ok := nearest.Name(name, slices.Sorted(maps.Keys(raw.Contexts))); ok {
		return fmt.Errorf("the kubeconfig has no context %q; did you mean %q?", name, near)
	}
	return fmt.Errorf("the kubeconfig has no context %q; `%s` lists them", name, a.kubectlConfig("get-contexts"))
}
