package evidence

import (
	"bytes"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/finalizer"
	"github.com/podcause/podcause/internal/redact"
)

const (
	maxConfigBytes = 64 << 10
	// CutMark ends a ConfigMap value that was too long to keep whole.
	CutMark = "\n[cut by podcause]"
)

// dropCopies removes the annotations in which tools keep the whole object again.
func dropCopies(annotations map[string]string) {
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	delete(annotations, "kapp.k14s.io/original")
	delete(annotations, "objectset.rio.cattle.io/applied")
	delete(annotations, "banzaicloud.com/last-applied")
}

func emptySecret(secret *corev1.Secret) {
	if secret.Data == nil && len(secret.StringData) > 0 {
		secret.Data = map[string][]byte{}
	}
	for key := range secret.Data {
		secret.Data[key] = []byte{}
	}
	for key := range secret.StringData {
		secret.Data[key] = []byte{}
	}
	secret.StringData = nil
}

// maskSecretAnnotations trusts only the annotations that are known to hold
// names, because controllers copy a Secret's value into others.
func maskSecretAnnotations(annotations map[string]string) {
	for key, value := range annotations {
		domain, _, _ := strings.Cut(key, "/")
		if value != "" && domain != "kubernetes.io" && domain != "cert-manager.io" && domain != "meta.helm.sh" {
			annotations[key] = redact.Mask
		}
	}
}

func maskConfigMap(c *corev1.ConfigMap) {
	for key := range c.BinaryData {
		c.BinaryData[key] = []byte{}
	}
	for key, value := range c.Data {
		value = validText(value)
		// Masks can be longer than what they hide, so one cut may not be enough.
		for fits := false; !fits; fits = len(value) <= maxConfigBytes {
			value = maskConfigValue(key, cutConfig(value))
		}
		c.Data[key] = value
	}
}

// maskConfigValue reads an entry as a variable if it has one line, else as a file.
func maskConfigValue(key, value string) string {
	if !strings.Contains(strings.TrimSpace(value), "\n") {
		value = redact.Value(key, value)
	}
	return redact.Config(value)
}

func cutConfig(value string) string {
	if len(value) <= maxConfigBytes {
		return value
	}
	value = value[:maxConfigBytes-1024]
	if end := strings.LastIndexByte(value, '\n'); end > 0 {
		value = value[:end]
	}
	return strings.ToValidUTF8(value, "") + CutMark
}

// PhaseByControllerManager reports whether a managedFields entry says that kube-controller-manager
// wrote the phase. Of its controllers, only the pod garbage collector writes a pod's.
func PhaseByControllerManager(e metav1.ManagedFieldsEntry) bool {
	return e.Manager == "kube-controller-manager" && e.Subresource == "status" && e.FieldsV1 != nil && bytes.Contains(e.FieldsV1.GetRawBytes(), []byte(`"f:phase"`))
}

// KeptFields cuts a managedFields entry's set down to the finalizers, or to a phase that
// kube-controller-manager wrote. It is nil when the set has neither.
func KeptFields(e metav1.ManagedFieldsEntry) *metav1.FieldsV1 {
	if PhaseByControllerManager(e) {
		return metav1.NewFieldsV1(`{"f:status":{"f:phase":{}}}`)
	}
	return finalizer.Fields(e.FieldsV1)
}

// keptManagers drops the rest of managedFields, which is often half of an object's bytes.
func keptManagers(entries []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
	var kept []metav1.ManagedFieldsEntry
	for _, e := range entries {
		if e.FieldsV1 = KeptFields(e); e.FieldsV1 != nil {
			kept = append(kept, e)
		}
	}
	return kept
}
