package diagnose

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

// variable is one entry of a container's environment.
type variable struct {
	name string
	// value is known for a literal, and for a ConfigMap's key.
	value evidence.Fact[string]
	// from is empty for a variable that no ConfigMap or Secret feeds.
	from config
}

// environment lists the container's variables, and says whether that is all of
// them but for the image's own.
func (p *Pass) environment() (vars []variable, whole bool) {
	whole = evidence.ShowsUnset(p.pod)
	set := func(v variable) {
		vars = append(slices.DeleteFunc(vars, func(earlier variable) bool { return earlier.name == v.name }), v)
	}
	for _, from := range p.container.EnvFrom {
		var c config
		switch {
		case from.ConfigMapRef != nil:
			c = config{kind: evidence.ConfigMaps.Type, name: from.ConfigMapRef.Name}
		case from.SecretRef != nil:
			c = config{kind: evidence.Secrets.Type, name: from.SecretRef.Name}
		default:
			continue
		}
		keys := p.keysOf(c)
		whole = whole && !keys.Unknown()
		for _, c.key = range keys.Or(nil) {
			set(variable{from.Prefix + c.key, p.valueOf(c), c})
		}
	}
	for i := range p.container.Env {
		v := &p.container.Env[i]
		entry := variable{name: v.Name}
		if c, ok := configOf(v); ok {
			entry.from, entry.value = c, p.valueOf(c)
		} else if v.ValueFrom == nil {
			entry.value = evidence.Known(v.Value)
		}
		set(entry)
	}
	return vars, whole
}

// valueOf reads a ConfigMap's key. A Secret's value is never known.
func (p *Pass) valueOf(c config) evidence.Fact[string] {
	if c.kind != evidence.ConfigMaps.Type {
		return evidence.Fact[string]{}
	}
	return evidence.Then(evidence.ConfigMaps.Get(p.Reader, p.pod.Namespace, c.name), func(m *corev1.ConfigMap) evidence.Fact[string] {
		if !evidence.ShowsUnset(m) {
			return evidence.Fact[string]{Why: shownInPart}
		}
		if value, ok := m.Data[c.key]; ok {
			return evidence.Known(value)
		}
		return evidence.Fact[string]{State: evidence.Absent}
	})
}

func findVariable(vars []variable, name string) (variable, bool) {
	if i := slices.IndexFunc(vars, func(v variable) bool { return v.name == name }); i >= 0 {
		return vars[i], true
	}
	return variable{}, false
}

// settings is the container's command line and the known values of its variables, as one text.
func (p *Pass) settings() string {
	vars, _ := p.environment()
	texts := slices.Concat(p.container.Command, p.container.Args)
	for _, v := range vars {
		texts = append(texts, v.value.Or(""))
	}
	return strings.Join(texts, " ")
}

var variableName = strings.NewReplacer("-", "_", ".", "_")
