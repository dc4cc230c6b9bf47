package evidence

import (
	"cmp"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/podcause/podcause/report"
)

// Object is any Kubernetes object.
type Object interface {
	runtime.Object
	metav1.Object
}

// Type names a kind of object by the two fields that an owner reference holds.
type Type struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
}

// GVK returns the type's group, version and kind.
func (t Type) GVK() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(t.APIVersion, t.Kind)
}

// Ref names an object of the type in a report.
func (t Type) Ref(namespace, name string) report.Ref {
	return report.Ref{APIGroup: t.GVK().Group, Kind: t.Kind, Namespace: namespace, Name: name}
}

// Resource describes a type that rules read in full.
type Resource struct {
	Type       Type
	Plural     string
	Namespaced bool
	New        func() Object
}

// Of is a Resource whose objects have the Go type T.
type Of[T Object] struct{ Type }

var resources = map[Type]Resource{}

type pointerTo[S any] interface {
	*S
	Object
}

const (
	namespaced  = true
	clusterWide = false
)

func define[S any, T pointerTo[S]](apiVersion, kind, plural string, inNamespace bool) Of[T] {
	t := Type{APIVersion: apiVersion, Kind: kind}
	resources[t] = Resource{Type: t, Plural: plural, Namespaced: inNamespace, New: func() Object { return T(new(S)) }}
	return Of[T]{t}
}

const admissionAPI = "admissionregistration.k8s.io/v1"

// The types that rules read in full. Any other type is read as metadata alone.
var (
	Pods                   = define[corev1.Pod]("v1", "Pod", "pods", namespaced)
	Events                 = define[corev1.Event]("v1", "Event", "events", namespaced)
	Nodes                  = define[corev1.Node]("v1", "Node", "nodes", clusterWide)
	Namespaces             = define[corev1.Namespace]("v1", "Namespace", "namespaces", clusterWide)
	Services               = define[corev1.Service]("v1", "Service", "services", namespaced)
	ConfigMaps             = define[corev1.ConfigMap]("v1", "ConfigMap", "configmaps", namespaced)
	Secrets                = define[corev1.Secret]("v1", "Secret", "secrets", namespaced)
	PVCs                   = define[corev1.PersistentVolumeClaim]("v1", "PersistentVolumeClaim", "persistentvolumeclaims", namespaced)
	Volumes                = define[corev1.PersistentVolume]("v1", "PersistentVolume", "persistentvolumes", clusterWide)
	ReplicationControllers = define[corev1.ReplicationController]("v1", "ReplicationController", "replicationcontrollers", namespaced)
	Deployments            = define[appsv1.Deployment]("apps/v1", "Deployment", "deployments", namespaced)
	ReplicaSets            = define[appsv1.ReplicaSet]("apps/v1", "ReplicaSet", "replicasets", namespaced)
	StatefulSets           = define[appsv1.StatefulSet]("apps/v1", "StatefulSet", "statefulsets", namespaced)
	DaemonSets             = define[appsv1.DaemonSet]("apps/v1", "DaemonSet", "daemonsets", namespaced)
	Jobs                   = define[batchv1.Job]("batch/v1", "Job", "jobs", namespaced)
	CronJobs               = define[batchv1.CronJob]("batch/v1", "CronJob", "cronjobs", namespaced)
	Leases                 = define[coordinationv1.Lease]("coordination.k8s.io/v1", "Lease", "leases", namespaced)
	EndpointSlices         = define[discoveryv1.EndpointSlice]("discovery.k8s.io/v1", "EndpointSlice", "endpointslices", namespaced)
	NetworkPolicies        = define[networkingv1.NetworkPolicy]("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies", namespaced)
	PDBs                   = define[policyv1.PodDisruptionBudget]("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", namespaced)
	PodMetrics             = define[metricsv1.PodMetrics]("metrics.k8s.io/v1beta1", "PodMetrics", "pods", namespaced)
	ResourceClaims         = define[resourcev1.ResourceClaim]("resource.k8s.io/v1", "ResourceClaim", "resourceclaims", namespaced)
	StorageClasses         = define[storagev1.StorageClass]("storage.k8s.io/v1", "StorageClass", "storageclasses", clusterWide)
	APIServices            = define[registrationv1.APIService]("apiregistration.k8s.io/v1", "APIService", "apiservices", clusterWide)
	CSINodes               = define[storagev1.CSINode]("storage.k8s.io/v1", "CSINode", "csinodes", clusterWide)
	ValidatingWebhooks     = define[admissionv1.ValidatingWebhookConfiguration](admissionAPI, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", clusterWide)
	MutatingWebhooks       = define[admissionv1.MutatingWebhookConfiguration](admissionAPI, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", clusterWide)
	Policies               = define[admissionv1.ValidatingAdmissionPolicy](admissionAPI, "ValidatingAdmissionPolicy", "validatingadmissionpolicies", clusterWide)
	PolicyBindings         = define[admissionv1.ValidatingAdmissionPolicyBinding](admissionAPI, "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", clusterWide)
)

// ResourceOf returns the description of a type that rules read in full.
func ResourceOf(t Type) (Resource, bool) {
	r, ok := resources[t]
	return r, ok
}

// Resources lists the types that rules read in full, by API version and name.
func Resources() []Resource {
	return slices.SortedFunc(maps.Values(resources), func(a, b Resource) int {
		return cmp.Or(cmp.Compare(a.Type.APIVersion, b.Type.APIVersion), cmp.Compare(a.Plural, b.Plural))
	})
}

// NewObject returns an empty object of the Go type that answers q.
func NewObject(q Query) Object {
	if r, ok := resources[q.Type]; ok && q.Verb != Index {
		return r.New()
	}
	return &metav1.PartialObjectMetadata{}
}
