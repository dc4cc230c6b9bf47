package diagnose

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
)

var (
	portArgument = regexp.MustCompile(`(?i)(?:^|\s)(?:-p|-l ?p|--?(?:(?:https?|server|web|grpc|health|probe|metrics|secure|listen|bind)[._-])*(?:port|listen|bind|addr|address)|http\.server)[= ]+(?:\S*:)?(\d{2,5})\b`)
	portVariable = regexp.MustCompile(`^(?:(?:HTTP|HTTPS|SERVER|APP|WEB|GRPC|LISTEN)_)?PORT$`)
)

// configuredPorts lists the ports that a container's command line or environment tells it to serve.
func configuredPorts(c *corev1.Container) []int32 {
	var texts []string
	for _, m := range portArgument.FindAllStringSubmatch(strings.Join(slices.Concat(c.Command, c.Args), " "), -1) {
		texts = append(texts, m[1])
	}
	for _, v := range c.Env {
		if portVariable.MatchString(v.Name) {
			texts = append(texts, v.Value)
		}
	}
	var ports []int32
	for _, text := range texts {
		if n, err := strconv.ParseUint(text, 10, 16); err == nil && !slices.Contains(ports, int32(n)) {
			ports = append(ports, int32(n))
		}
	}
	return ports
}

// offeredPorts adds to configuredPorts those that the container declares.
func offeredPorts(c *corev1.Container) []int32 {
	ports := configuredPorts(c)
	for _, declared := range c.Ports {
		if !slices.Contains(ports, declared.ContainerPort) {
			ports = append(ports, declared.ContainerPort)
		}
	}
	return ports
}

func listPorts[N int | int32](ports []N) string {
	texts := make([]string, len(ports))
	for i, port := range ports {
		texts[i] = strconv.Itoa(int(port))
	}
	return phrase.List(texts)
}

// mount is a volume as one container sees it.
type mount struct {
	*corev1.VolumeMount
	volume *corev1.Volume
}

func (p *Pass) mounts() []mount {
	var out []mount
	for i := range p.container.VolumeMounts {
		m := &p.container.VolumeMounts[i]
		if j := slices.IndexFunc(p.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name }); j >= 0 {
			out = append(out, mount{m, &p.pod.Spec.Volumes[j]})
		}
	}
	return out
}

// absolute resolves a path from a log against the container's working directory, where that is known.
func (p *Pass) absolute(file string) string {
	if file != "" && !path.IsAbs(file) && p.container.WorkingDir != "" {
		return path.Join(p.container.WorkingDir, file)
	}
	return file
}

// mountAt returns the innermost mount that holds a path.
func (p *Pass) mountAt(file string) (found mount, ok bool) {
	file = path.Clean(p.absolute(file))
	for _, m := range p.mounts() {
		at := path.Clean(m.MountPath)
		if (file == at || strings.HasPrefix(file, strings.TrimSuffix(at, "/")+"/")) && (!ok || len(at) > len(path.Clean(found.MountPath))) {
			found, ok = m, true
		}
	}
	return found, ok
}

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
	found := p.Object(c.kind, p.pod.Namespace, c.name)
	keys := evidence.Fact[[]string]{State: found.State, Why: found.Why}
	switch o := found.Value.(type) {
	case *corev1.ConfigMap:
		keys.Value = slices.AppendSeq(slices.Collect(maps.Keys(o.Data)), maps.Keys(o.BinaryData))
	case *corev1.Secret:
		keys.Value = slices.Collect(maps.Keys(o.Data))
	}
	slices.Sort(keys.Value)
	return keys
}
