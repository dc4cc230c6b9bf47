package cluster

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
)

const (
	nodePodPrefix    = "podcause-node-"
	nodePodContainer = "capture"
	// nodePodSeconds ends a pod whose client has died.
	nodePodSeconds = 120
)

func nodePodFor(node, namespace, image, script string) *corev1.Pod {
	return &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			// With a name of the server's choosing, a lost reply would leave a pod that cannot be found.
			Name:      nodePodPrefix + rand.String(5),
			Namespace: namespace,
			Labels: map[string]string{
				"app.kubernetes.io/name":       "podcause-node",
				"app.kubernetes.io/managed-by": "podcause",
				"sidecar.istio.io/inject":      "false",
				"kuma.io/sidecar-injection":    "disabled",
			},
			Annotations: map[string]string{
				"linkerd.io/inject":                   "disabled",
				"consul.hashicorp.com/connect-inject": "false",
			},
		},
		Spec: corev1.PodSpec{
			NodeName: node,
			HostPID:  true,
			// The pod uses no network, and the node's network plugin may be what is broken.
			HostNetwork:                   true,
			Tolerations:                   []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			RestartPolicy:                 corev1.RestartPolicyNever,
			ActiveDeadlineSeconds:         new(int64(nodePodSeconds)),
			TerminationGracePeriodSeconds: new(int64(1)),
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			Containers: []corev1.Container{{
				Name:            nodePodContainer,
				Image:           image,
				ImagePullPolicy: corev1.PullIfNotPresent,
				// The kubelet expands $(NAME) in a command, and turns $$ into $.
				Command:         []string{"sh", "-c", strings.ReplaceAll(script, "$", "$$")},
				SecurityContext: &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0))},
			}},
		},
	}
}
