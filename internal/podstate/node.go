package podstate

import corev1 "k8s.io/api/core/v1"

// NodeReady returns a node's Ready condition. Its Status is empty if the node is nil or has none.
func NodeReady(node *corev1.Node) corev1.NodeCondition {
	if node != nil {
		for _, c := range node.Status.Conditions {
			if c.Type == corev1.NodeReady {
				return c
			}
		}
	}
	return corev1.NodeCondition{}
}
