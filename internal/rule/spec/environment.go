package spec

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
)

// Variable is one entry of a container's environment.
type Variable struct {
	Name string
	// Value is known for a literal, and for a ConfigMap's key.
	Value evidence.Fact[string]
	// From is empty for a variable that no ConfigMap or Secret feeds.
	From Config
}

// Environment lists the container's variables, and says whether the list is complete, apart from those that the image sets.
func Environment(p *rule.Pass) (vars []Variable, complete bool) {
	complete = evidence.ShowsUnset(p.Pod)
	set := func(v Variable) {
		vars = append(slices.DeleteFunc(vars, func(earlier Variable) bool { return earlier.Name == v.Name }), v)
	}
	for _, from := range p.Container.EnvFrom {
		var c Config
		switch {
		case from.ConfigMapRef != nil:
			c = Config{Kind: evidence.ConfigMaps.Type, Name: from.ConfigMapRef.Name}
		case from.SecretRef != nil:
			c = Config{Kind: evidence.Secrets.Type, Name: from.SecretRef.Name}
		default:
			continue
		}
		keys := KeysOf(p, c)
		complete = complete && !keys.Unknown()
		for _, c.Key = range keys.Or(nil) {
			set(Variable{from.Prefix + c.Key, ValueOf(p, c), c})
		}
	}
	for i := range p.Container.Env {
		v := &p.Container.Env[i]
		entry := Variable{Name: v.Name}
		if c, ok := ConfigOf(v); ok {
			entry.From, entry.Value = c, ValueOf(p, c)
		} else if v.ValueFrom == nil {
			entry.Value = evidence.Known(v.Value)
		}
		set(entry)
	}
	return vars, complete
}

// ValueOf reads a ConfigMap's key. A Secret's value is never known.
func ValueOf(p *rule.Pass, c Config) evidence.Fact[string] {
	if c.Kind != evidence.ConfigMaps.Type {
		return evidence.Fact[string]{}
	}
	return evidence.Then(evidence.ConfigMaps.Get(p.Reader, p.Pod.Namespace, c.Name), func(m *corev1.ConfigMap) evidence.Fact[string] {
		if !evidence.ShowsUnset(m) {
			return evidence.Fact[string]{Why: kube.ShownInPart}
		}
		if value, ok := m.Data[c.Key]; ok {
			return evidence.Known(value)
		}
		return evidence.Fact[string]{State: evidence.Absent}
	})
}

// FindVariable looks a variable up by name.
func FindVariable(vars []Variable, name string) (Variable, bool) {
	if i := slices.IndexFunc(vars, func(v Variable) bool { return v.Name == name }); i >= 0 {
		return vars[i], true
	}
	return Variable{}, false
}

// CommandAndEnv is the container's command line and the known values of its variables, as one text.
func CommandAndEnv(p *rule.Pass) string {
	vars, _ := Environment(p)
	texts := slices.Concat(p.Container.Command, p.Container.Args)
	for _, v := range vars {
		texts = append(texts, v.Value.Or(""))
	}
	return strings.Join(texts, " ")
}

// EnvVarName turns a Service's name into the form that it has in an environment variable's name.
var EnvVarName = strings.NewReplacer("-", "_", ".", "_")
