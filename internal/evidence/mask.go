package evidence

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/redact"
)

// masker masks the parts of one object.
type masker struct{ credentials redact.Literals }

func (m masker) visit(part any) {
	switch part := part.(type) {
	case message:
		*part.text = maskMessage(*part.text, m.credentials)
	case *metav1.Time:
		// Decoding gives local time, and a report must not depend on where it is made.
		part.Time = part.UTC().Truncate(time.Second)
	case *metav1.MicroTime:
		part.Time = part.UTC().Truncate(time.Microsecond)
	case *metav1.ObjectMeta:
		part.ManagedFields = keptManagers(part.ManagedFields)
		dropCopies(part.Annotations)
		m.values(part.Annotations)
	case *corev1.EnvVar:
		part.Value = m.value(part.Name, part.Value)
	case *corev1.HTTPHeader:
		part.Value = m.value(part.Name, part.Value)
	case *corev1.HTTPGetAction:
		part.Path = maskMessage(part.Path, m.credentials)
	case *corev1.ExecAction:
		part.Command = m.args(part.Command)
	case *corev1.Container:
		m.commandLine(part.Command, part.Args)
	case *corev1.EphemeralContainerCommon:
		m.commandLine(part.Command, part.Args)
	case *corev1.CSIVolumeSource:
		m.values(part.VolumeAttributes)
	case *corev1.CSIPersistentVolumeSource:
		m.values(part.VolumeAttributes)
	case *corev1.FlexVolumeSource:
		m.values(part.Options)
	case *corev1.FlexPersistentVolumeSource:
		m.values(part.Options)
	case *corev1.PersistentVolumeSpec:
		part.MountOptions = m.args(part.MountOptions)
	case *corev1.GitRepoVolumeSource:
		part.Repository = redact.Text(part.Repository)
	case *admissionv1.WebhookClientConfig:
		if part.URL != nil {
			*part.URL = redact.Text(*part.URL)
		}
	}
}

func (m masker) value(name, value string) string {
	return redact.Value(name, m.credentials.Mask(value))
}

func (m masker) values(values map[string]string) {
	for key, value := range values {
		// The domain before the slash says who reads the value, not what it is.
		values[key] = m.value(key[strings.LastIndexByte(key, '/')+1:], value)
	}
}

func (m masker) args(args []string) []string {
	for i := range args {
		args[i] = m.credentials.Mask(args[i])
	}
	return redact.Args(args)
}

// commandLine masks both lists as one: a flag may end one and its value start the other.
func (m masker) commandLine(command, args []string) {
	masked := m.args(slices.Concat(command, args))
	copy(args, masked[copy(command, masked):])
}

// credentialsOf finds the credentials written out in a pod's environment, arguments, probes and hooks.
func credentialsOf(pod *corev1.Pod) redact.Literals {
	var literals redact.Literals
	visible := sync.OnceValue(func() string { return visibleText(pod) })
	learnArgs := func(line []string) {
		for i, masked := range redact.Args(line) {
			literals.Learn(line[i], masked, visible)
		}
	}
	learn := func(part any) {
		switch part := part.(type) {
		case *corev1.EnvVar:
			literals.Learn(part.Value, redact.Value(part.Name, part.Value), visible)
		case *corev1.HTTPHeader:
			literals.Learn(part.Value, redact.Value(part.Name, part.Value), visible)
		case *corev1.HTTPGetAction:
			literals.Learn(part.Path, redact.Text(part.Path), visible)
		case *corev1.ExecAction:
			learnArgs(part.Command)
		case *corev1.Container:
			learnArgs(slices.Concat(part.Command, part.Args))
		}
	}
	walk(pod.Spec.InitContainers, learn)
	walk(pod.Spec.Containers, learn)
	return literals
}

// visibleText gathers the names in a pod that stay readable.
func visibleText(pod *corev1.Pod) string {
	parts := []string{pod.Namespace, pod.Name}
	for i := range pod.Spec.Volumes {
		parts = append(parts, pod.Spec.Volumes[i].Name)
		if secret := pod.Spec.Volumes[i].Secret; secret != nil {
			parts = append(parts, secret.SecretName)
		}
	}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		parts = append(parts, c.Name, c.Image)
		for _, env := range c.Env {
			parts = append(parts, env.Name, redact.Value(env.Name, env.Value))
		}
	}
	return strings.Join(parts, " ")
}

// message is a field that holds free text from a controller or a container.
type message struct{ text *string }

// walk calls visit with a pointer to every struct within an object or a slice, and with
// each message. Going by type, not by path, means that a pod template or a
// condition is masked in whichever kind of object holds it.
func walk(o any, visit func(part any)) { walkValue(reflect.ValueOf(o), visit) }

func walkValue(v reflect.Value, visit func(part any)) {
	switch v.Kind() {
	case reflect.Pointer:
		walkValue(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			walkValue(v.Index(i), visit)
		}
	case reflect.String:
		if text, ok := v.Addr().Interface().(*string); ok && *text != "" {
			visit(message{text})
		}
	case reflect.Struct:
		visit(v.Addr().Interface())
		for _, i := range fieldsToWalk(v.Type()) {
			walkValue(v.Field(i), visit)
		}
	}
}

var walkedFields sync.Map // reflect.Type to []int

func fieldsToWalk(t reflect.Type) []int {
	if known, ok := walkedFields.Load(t); ok {
		return known.([]int)
	}
	var fields []int
	for i := range t.NumField() {
		field := t.Field(i)
		inner := field.Type
		for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
			inner = inner.Elem()
		}
		isMessage := inner.Kind() == reflect.String && strings.HasSuffix(field.Name, "Message")
		if field.IsExported() && (inner.Kind() == reflect.Struct || isMessage) {
			fields = append(fields, i)
		}
	}
	walkedFields.Store(t, fields)
	return fields
}
