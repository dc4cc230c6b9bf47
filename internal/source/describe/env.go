package describe

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var (
	keyRef      = regexp.MustCompile(`^<set to the key '([^']*)' (?:in secret|of (config map)) '([^']*)'>(?:\s+Optional: (\w+))?`)
	fieldRef    = regexp.MustCompile(`(?:^|\s)\((v1):((?:metadata|spec|status)\.\S+)\)$`)
	resourceRef = regexp.MustCompile(`^(?:\d+|node allocatable) \(((?:limits|requests)\.[\w-]+)\)$`)
	envSource   = regexp.MustCompile(`^(\S+)\s+(ConfigMap|Secret)(?:\s+with prefix '([^']*)')?\s+Optional: (\w+)`)
)

func readEnv(section field) []corev1.EnvVar {
	var env []corev1.EnvVar
	for _, f := range section.children() {
		if f.key == "" {
			continue
		}
		v := corev1.EnvVar{Name: f.key, ValueFrom: readValueSource(f.value)}
		if v.ValueFrom == nil {
			v.Value = f.block()
		}
		env = append(env, v)
	}
	return env
}

// block is a value with its further lines, which start in the value's column.
func (f field) block() string {
	lines, column := []string{f.value}, f.indent+len(f.text)-len(f.value)
	for _, r := range f.below {
		lines = append(lines, r.textFrom(column))
	}
	return strings.Join(lines, "\n")
}

func readValueSource(text string) *corev1.EnvVarSource {
	if m := keyRef.FindStringSubmatch(text); m != nil {
		name := corev1.LocalObjectReference{Name: m[3]}
		if m[2] != "" {
			return &corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{LocalObjectReference: name, Key: m[1], Optional: optional(m[4])}}
		}
		return &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: name, Key: m[1], Optional: optional(m[4])}}
	}
	if m := fieldRef.FindStringSubmatch(text); m != nil {
		return &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{APIVersion: m[1], FieldPath: m[2]}}
	}
	if m := resourceRef.FindStringSubmatch(text); m != nil {
		return &corev1.EnvVarSource{ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: m[1]}}
	}
	return nil
}

// optional leaves false unset, since describe prints the two alike.
func optional(word string) *bool {
	if word == "true" {
		return new(true)
	}
	return nil
}

func readEnvFrom(section field) []corev1.EnvFromSource {
	var out []corev1.EnvFromSource
	for _, item := range section.items() {
		m := envSource.FindStringSubmatch(item)
		if m == nil {
			continue
		}
		source, name := corev1.EnvFromSource{Prefix: m[3]}, corev1.LocalObjectReference{Name: m[1]}
		if m[2] == "Secret" {
			source.SecretRef = &corev1.SecretEnvSource{LocalObjectReference: name, Optional: optional(m[4])}
		} else {
			source.ConfigMapRef = &corev1.ConfigMapEnvSource{LocalObjectReference: name, Optional: optional(m[4])}
		}
		out = append(out, source)
	}
	return out
}
