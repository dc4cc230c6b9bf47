package spec

import (
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// Config is a ConfigMap or a Secret, with the key that is used.
type Config struct {
	Kind      evidence.Type
	Name, Key string
}

func (c Config) String() string { return c.Kind.Kind + " " + c.Name }

// Ref names the ConfigMap or Secret.
func (c Config) Ref(namespace string) report.Ref { return c.Kind.Ref(namespace, c.Name) }

// ConfigAt returns the ConfigMap or Secret key that is mounted at a path.
func ConfigAt(p *rule.Pass, file string) (Config, bool) {
	m, ok := MountAt(p, file)
	if !ok {
		return Config{}, false
	}
	inside := strings.TrimPrefix(path.Join(m.SubPath, strings.TrimPrefix(path.Clean(AbsolutePath(p, file)), path.Clean(m.MountPath))), "/")
	for _, s := range ConfigSources(m.Volume) {
		if i := slices.IndexFunc(s.Items, func(item corev1.KeyToPath) bool { return item.Path == inside }); i >= 0 {
			return Config{s.Kind, s.Name, s.Items[i].Key}, true
		}
		if len(s.Items) == 0 {
			return Config{s.Kind, s.Name, inside}, true
		}
	}
	return Config{}, false
}

// ConfigSource is a ConfigMap or Secret that fills a volume.
type ConfigSource struct {
	Config
	Items    []corev1.KeyToPath
	Optional bool
}

// IsSet reports whether an optional field is true.
func IsSet(b *bool) bool { return b != nil && *b }

// ConfigSources lists the ConfigMaps and Secrets that fill a volume.
func ConfigSources(v *corev1.Volume) []ConfigSource {
	var out []ConfigSource
	add := func(kind evidence.Type, name string, items []corev1.KeyToPath, optional *bool) {
		// Every pod mounts the cluster's CA, which is not the application's configuration.
		if name != "kube-root-ca.crt" && name != "openshift-service-ca.crt" {
			out = append(out, ConfigSource{Config{Kind: kind, Name: name}, items, IsSet(optional)})
		}
	}
	switch {
	case v.ConfigMap != nil:
		add(evidence.ConfigMaps.Type, v.ConfigMap.Name, v.ConfigMap.Items, v.ConfigMap.Optional)
	case v.Secret != nil:
		add(evidence.Secrets.Type, v.Secret.SecretName, v.Secret.Items, v.Secret.Optional)
	case v.Projected != nil:
		for _, s := range v.Projected.Sources {
			if s.ConfigMap != nil {
				add(evidence.ConfigMaps.Type, s.ConfigMap.Name, s.ConfigMap.Items, s.ConfigMap.Optional)
			}
			if s.Secret != nil {
				add(evidence.Secrets.Type, s.Secret.Name, s.Secret.Items, s.Secret.Optional)
			}
		}
	}
	return out
}

// ConfigOf returns the ConfigMap or Secret key that feeds a variable.
func ConfigOf(v *corev1.EnvVar) (Config, bool) {
	switch from := v.ValueFrom; {
	case from == nil:
	case from.ConfigMapKeyRef != nil:
		return Config{evidence.ConfigMaps.Type, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key}, true
	case from.SecretKeyRef != nil:
		return Config{evidence.Secrets.Type, from.SecretKeyRef.Name, from.SecretKeyRef.Key}, true
	}
	return Config{}, false
}

// KeysOf reads the names of a ConfigMap's or Secret's keys.
func KeysOf(p *rule.Pass, c Config) evidence.Fact[[]string] {
	return evidence.Then(p.GetObject(c.Kind, p.Pod.Namespace, c.Name), func(object evidence.Object) evidence.Fact[[]string] {
		if !evidence.ShowsUnset(object) {
			return evidence.Fact[[]string]{Why: kube.ShownInPart}
		}
		var keys []string
		switch o := object.(type) {
		case *corev1.ConfigMap:
			keys = slices.AppendSeq(slices.Collect(maps.Keys(o.Data)), maps.Keys(o.BinaryData))
		case *corev1.Secret:
			keys = slices.Collect(maps.Keys(o.Data))
		}
		slices.Sort(keys)
		return evidence.Known(keys)
	})
}

// VolumeConfigs lists what fills the named volume, or every volume.
func VolumeConfigs(p *rule.Pass, volume string) []ConfigSource {
	var out []ConfigSource
	for i := range p.Pod.Spec.Volumes {
		if v := &p.Pod.Spec.Volumes[i]; volume == "" || v.Name == volume {
			out = append(out, ConfigSources(v)...)
		}
	}
	return out
}
