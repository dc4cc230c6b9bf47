package diagnose

import (
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

// config is a ConfigMap or a Secret, with the key that is used.
type config struct {
	kind      evidence.Type
	name, key string
}

func (c config) String() string { return c.kind.Kind + " " + c.name }

func (c config) source(namespace string) string {
	return strings.ToLower(c.kind.Kind) + " " + namespace + "/" + c.name
}

// configAt returns the ConfigMap or Secret key that is mounted at a path.
func (p *Pass) configAt(file string) (config, bool) {
	m, ok := p.mountAt(file)
	if !ok {
		return config{}, false
	}
	inside := strings.TrimPrefix(path.Join(m.SubPath, strings.TrimPrefix(path.Clean(p.absolute(file)), path.Clean(m.MountPath))), "/")
	for _, s := range configSources(m.volume) {
		if i := slices.IndexFunc(s.items, func(item corev1.KeyToPath) bool { return item.Path == inside }); i >= 0 {
			return config{s.kind, s.name, s.items[i].Key}, true
		}
		if len(s.items) == 0 {
			return config{s.kind, s.name, inside}, true
		}
	}
	return config{}, false
}

// configSource is a ConfigMap or Secret that fills a volume.
type configSource struct {
	config
	items    []corev1.KeyToPath
	optional bool
}

func isSet(b *bool) bool { return b != nil && *b }

func configSources(v *corev1.Volume) []configSource {
	var out []configSource
	add := func(kind evidence.Type, name string, items []corev1.KeyToPath, optional *bool) {
		// Every pod mounts the cluster's CA, which is nobody's configuration.
		if name != "kube-root-ca.crt" && name != "openshift-service-ca.crt" {
			out = append(out, configSource{config{kind: kind, name: name}, items, isSet(optional)})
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

// configOf returns the ConfigMap or Secret key that feeds a variable.
func configOf(v *corev1.EnvVar) (config, bool) {
	switch from := v.ValueFrom; {
	case from == nil:
	case from.ConfigMapKeyRef != nil:
		return config{evidence.ConfigMaps.Type, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key}, true
	case from.SecretKeyRef != nil:
		return config{evidence.Secrets.Type, from.SecretKeyRef.Name, from.SecretKeyRef.Key}, true
	}
	return config{}, false
}

// keysOf reads the names of a ConfigMap's or Secret's keys.
func (p *Pass) keysOf(c config) evidence.Fact[[]string] {
	return evidence.Then(p.Object(c.kind, p.pod.Namespace, c.name), func(object evidence.Object) evidence.Fact[[]string] {
		if !evidence.ShowsUnset(object) {
			return evidence.Fact[[]string]{Why: shownInPart}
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

// volumeConfigs lists what fills the named volume, or every volume.
func (p *Pass) volumeConfigs(volume string) []configSource {
	var out []configSource
	for i := range p.pod.Spec.Volumes {
		if v := &p.pod.Spec.Volumes[i]; volume == "" || v.Name == volume {
			out = append(out, configSources(v)...)
		}
	}
	return out
}
