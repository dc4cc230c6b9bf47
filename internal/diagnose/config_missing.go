package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/nearest"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

var (
	missingKey       = regexp.MustCompile(`couldn't find key (\S+) in (ConfigMap|Secret) [^/\s]+/(\S+)`)
	missingConfig    = regexp.MustCompile(`(configmap|secret)s? "([^"]+)" not found`)
	missingVolumeKey = regexp.MustCompile(`for volume "([^"]+)".*references non-existent (?:config|secret) key: (\S+)`)
)

var configMissing = &Cause{
	ID: "config-missing",
	Doc: Doc{
		Title: "A ConfigMap, Secret or key that it refers to does not exist",
		Meaning: `The kubelet cannot build the container's environment or mount a volume, so the container
			never starts and has no log. Or the program looks for a file that its mounted ConfigMap lacks.`,
		Confirm: `The kubelet's message names it, and the API server agrees that it is not there. The report
			suggests the nearest name or key. It shows a Secret's key names, and never its values.`,
		Fix: `Create it, or correct the reference. The kubelet retries by itself.`,
	},
	On: unstartable | stalled | crashing,
	Check: func(p *Pass) {
		switch p.symptom {
		case unstartable:
			message := p.waitingMessage()
			if c, ok := p.configIn(message); ok {
				p.reportMissing(c, true, Finding{Confidence: report.Likely, Evidence: []report.Evidence{p.here("status", "%s", message)}})
			}
		case stalled:
			p.checkVolumes()
		case crashing:
			if clue := p.clue(logread.FileMissing); clue != nil {
				if c, ok := p.configAt(clue.Path); ok && c.key != "" && !strings.Contains(c.key, "/") && !p.keysOf(c).Unknown() {
					p.reportMissing(c, true, p.fromClue(""))
				}
			}
		}
	},
}

// configIn reads what a kubelet's message says is missing.
func (p *Pass) configIn(message string) (config, bool) {
	kind := func(word string) evidence.Type {
		if strings.EqualFold(word, "secret") {
			return evidence.Secrets.Type
		}
		return evidence.ConfigMaps.Type
	}
	if m := missingKey.FindStringSubmatch(message); m != nil {
		return config{kind(m[2]), m[3], m[1]}, true
	}
	if m := missingConfig.FindStringSubmatch(message); m != nil {
		return config{kind: kind(m[1]), name: m[2]}, true
	}
	if m := missingVolumeKey.FindStringSubmatch(message); m != nil {
		for _, s := range p.volumeConfigs(m[1]) {
			if slices.ContainsFunc(s.items, func(item corev1.KeyToPath) bool { return item.Key == m[2] }) {
				return config{s.kind, s.name, m[2]}, true
			}
		}
	}
	return config{}, false
}

// checkVolumes goes by the Event that names the object, since a later one often
// says only that the wait timed out; and by the spec, since Events expire.
func (p *Pass) checkVolumes() {
	if p.pod.Spec.NodeName == "" {
		return
	}
	names := func(e *corev1.Event) bool {
		_, ok := p.configIn(e.Message)
		return ok && e.Reason == "FailedMount"
	}
	if e := p.lastEvent(p.pod, names); e != nil {
		c, _ := p.configIn(e.Message)
		if p.reportMissing(c, true, Finding{Confidence: report.Likely, Evidence: []report.Evidence{p.quoteEvent(e)}}) {
			return
		}
	}
	for _, s := range p.volumeConfigs("") {
		if !p.tentative && !s.optional && p.keysOf(s.config).Absent() {
			p.reportMissing(s.config, false, Finding{Confidence: report.Likely, Evidence: []report.Evidence{p.here("spec", "a volume needs %s", s.config)}})
			return
		}
	}
}

// reportMissing completes and reports a finding, unless the thing is there now. Unless the kubelet
// or the program has said that it is missing, it may have gone after its volume was mounted.
func (p *Pass) reportMissing(c config, said bool, f Finding) bool {
	keys, namespace := p.keysOf(c), p.pod.Namespace
	names, read := keys.Get()
	if read && (c.key == "" || slices.Contains(names, c.key)) {
		return false
	}
	if !keys.Unknown() && said {
		p.corroborate(&f)
	}
	if c.key == "" || keys.Absent() {
		f.Summary, f.Culprit = fmt.Sprintf("%s does not exist", c), c.kind.Ref(namespace, c.name)
		if meant, ok := p.nearestName(c.kind, namespace, c.name); ok {
			f.prove(seen(c.source(namespace), "there is one named %s", meant))
			f.advise(p.repoint(fmt.Sprintf("Create %s, or refer to %s", c, meant), config{kind: c.kind, name: c.name}, meant))
		} else {
			f.advise(step("Create %s in namespace %s, or correct the name.", c, namespace))
		}
	} else {
		f.Summary = fmt.Sprintf("%s has no key %s", c, c.key)
		if read {
			f.prove(seen(c.source(namespace), "%s has the keys: %s", c.name, phrase.List(names)))
		}
		if meant, ok := nearest.Name(c.key, names); ok {
			f.advise(p.repoint(fmt.Sprintf("Add the key %s, or refer to %s", c.key, meant), c, meant))
		} else {
			f.advise(step("Add the key %s to %s, or correct the reference.", c.key, c))
		}
	}
	p.Report(f)
	return true
}

// repoint is the step that corrects the references to a wrong key, or to a wrong name when there is no key.
func (p *Pass) repoint(text string, wrong config, right string) report.Step {
	field, prefix := "name", "configMap"
	if wrong.key != "" {
		field = "key"
	}
	if wrong.kind == evidence.Secrets.Type {
		prefix = "secret"
	}
	isWrong := func(c config) bool {
		return c.kind == wrong.kind && c.name == wrong.name && (wrong.key == "" || c.key == wrong.key)
	}
	if p.symptom == unstartable {
		var env []tree
		for i, v := range p.container.Env {
			if c, ok := configOf(&p.container.Env[i]); ok && isWrong(c) {
				env = append(env, tree{"name": v.Name, "valueFrom": tree{prefix + "KeyRef": tree{field: right}}})
			}
		}
		if len(env) > 0 {
			return p.patchContainer(text, tree{"env": env})
		}
	}
	for _, v := range p.pod.Spec.Volumes {
		sources := configSources(&v)
		if p.symptom != stalled || v.Projected != nil || len(sources) == 0 || sources[0].kind != wrong.kind || sources[0].name != wrong.name {
			continue
		}
		change := tree{map[string]string{"configMap": "name", "secret": "secretName"}[prefix]: right}
		if wrong.key != "" {
			items := slices.Clone(sources[0].items)
			for i := range items {
				if items[i].Key == wrong.key {
					items[i].Key = right
				}
			}
			change = tree{"items": items}
		}
		return p.patchPod(text, tree{"volumes": []tree{{"name": v.Name, prefix: change}}})
	}
	return step("%s.", text)
}
