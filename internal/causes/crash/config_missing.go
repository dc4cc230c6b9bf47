package crash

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
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var (
	missingKey       = regexp.MustCompile(`couldn't find key (\S+) in (ConfigMap|Secret) [^/\s]+/(\S+)`)
	missingConfig    = regexp.MustCompile(`(configmap|secret)s? "([^"]+)" not found`)
	missingVolumeKey = regexp.MustCompile(`for volume "([^"]+)".*references non-existent (?:config|secret) key: (\S+)`)
)

var configMissing = &rule.Cause{
	ID: "config-missing",
	Doc: rule.Doc{
		Title: "A ConfigMap, Secret or key that it refers to does not exist",
		Meaning: `The kubelet cannot build the container's environment or mount a volume, so the container
			never starts and has no log. Or the program looks for a file that its mounted ConfigMap lacks.`,
		Confirm: `The kubelet's message names it, and the API server agrees that it is not there. The report
			suggests the nearest name or key. It shows a Secret's key names, and never its values.`,
		Fix:      `Create it, or correct the reference. The kubelet retries by itself.`,
		Statuses: []string{"CreateContainerConfigError", "ContainerCreating", "CrashLoopBackOff"},
	},
	On:         rule.CannotStart | rule.Pending | rule.Crashing,
	SpecFields: specdiff.Env | specdiff.Mounts,
	Check: func(p *rule.Pass) {
		switch p.Symptom {
		case rule.CannotStart:
			message := lastrun.WaitingMessage(p)
			if c, ok := configIn(p, message); ok {
				reportMissing(p, c, true, rule.Finding{Confidence: report.Likely, Evidence: []report.Evidence{p.Evidencef("status", "%s", message)}})
			}
		case rule.Pending:
			checkVolumes(p)
		case rule.Crashing:
			if clue := lastrun.Clue(p, logread.FileMissing); clue != nil {
				if c, ok := spec.ConfigAt(p, clue.Path); ok && c.Key != "" && !strings.Contains(c.Key, "/") && !spec.KeysOf(p, c).Unknown() {
					reportMissing(p, c, true, lastrun.NewFinding(p, clue, ""))
				}
			}
		}
	},
}

// configIn reads what a kubelet's message says is missing.
func configIn(p *rule.Pass, message string) (spec.Config, bool) {
	kind := func(word string) evidence.Type {
		if strings.EqualFold(word, "secret") {
			return evidence.Secrets.Type
		}
		return evidence.ConfigMaps.Type
	}
	if m := missingKey.FindStringSubmatch(message); m != nil {
		return spec.Config{Kind: kind(m[2]), Name: m[3], Key: m[1]}, true
	}
	if m := missingConfig.FindStringSubmatch(message); m != nil {
		return spec.Config{Kind: kind(m[1]), Name: m[2]}, true
	}
	if m := missingVolumeKey.FindStringSubmatch(message); m != nil {
		for _, s := range spec.VolumeConfigs(p, m[1]) {
			if slices.ContainsFunc(s.Items, func(item corev1.KeyToPath) bool { return item.Key == m[2] }) {
				return spec.Config{Kind: s.Kind, Name: s.Name, Key: m[2]}, true
			}
		}
	}
	return spec.Config{}, false
}

// checkVolumes goes by the Event that names the object, since a later one often
// says only that the wait timed out; and by the spec, since Events expire.
func checkVolumes(p *rule.Pass) {
	if p.Pod.Spec.NodeName == "" {
		return
	}
	names := func(e *corev1.Event) bool {
		_, ok := configIn(p, e.Message)
		return ok && e.Reason == "FailedMount"
	}
	if e := kube.LastEvent(p, p.Pod, names); e != nil {
		c, _ := configIn(p, e.Message)
		if reportMissing(p, c, true, rule.Finding{Confidence: report.Likely, Evidence: []report.Evidence{kube.QuoteEvent(p, e)}}) {
			return
		}
	}
	for _, s := range spec.VolumeConfigs(p, "") {
		if !p.MayBeHealthy && !s.Optional && spec.KeysOf(p, s.Config).Absent() {
			reportMissing(p, s.Config, false, rule.Finding{Confidence: report.Likely, Evidence: []report.Evidence{p.Evidencef("spec", "a volume needs %s", s.Config)}})
			return
		}
	}
}

// reportMissing completes and reports a finding, unless the thing is there now. Unless the kubelet
// or the program has said that it is missing, it may have gone after its volume was mounted.
func reportMissing(p *rule.Pass, c spec.Config, said bool, f rule.Finding) bool {
	keys, namespace := spec.KeysOf(p, c), p.Pod.Namespace
	names, read := keys.Get()
	if read && (c.Key == "" || slices.Contains(names, c.Key)) {
		return false
	}
	if !keys.Unknown() && said {
		lastrun.Confirm(p, &f)
	}
	if c.Key == "" || keys.Absent() {
		f.Summary, f.Culprit = fmt.Sprintf("%s does not exist", c), c.Ref(namespace)
		if meant, ok := kube.NearestName(p, c.Kind, namespace, c.Name); ok {
			f.AddEvidence(rule.ObjectEvidence(c.Ref(namespace), "there is one named %s", meant))
			f.AddFix(correctReference(p, fmt.Sprintf("Create %s, or refer to %s", c, meant), spec.Config{Kind: c.Kind, Name: c.Name}, meant))
		} else {
			f.AddFix(fix.Text("Create %s in namespace %s, or correct the name.", c, namespace))
		}
	} else {
		f.Summary = fmt.Sprintf("%s has no key %s", c, c.Key)
		if read {
			f.AddEvidence(rule.ObjectEvidence(c.Ref(namespace), "%s has the keys: %s", c.Name, phrase.List(names)))
		}
		if meant, ok := nearest.Name(c.Key, names); ok {
			f.AddFix(correctReference(p, fmt.Sprintf("Add the key %s, or refer to %s", c.Key, meant), c, meant))
		} else {
			f.AddFix(fix.Text("Add the key %s to %s, or correct the reference.", c.Key, c))
		}
	}
	p.Report(f)
	return true
}

// correctReference is the step that corrects the references to a wrong key, or to a wrong name when there is no key.
func correctReference(p *rule.Pass, text string, wrong spec.Config, right string) report.Step {
	field, prefix := "name", "configMap"
	if wrong.Key != "" {
		field = "key"
	}
	if wrong.Kind == evidence.Secrets.Type {
		prefix = "secret"
	}
	isWrong := func(c spec.Config) bool {
		return c.Kind == wrong.Kind && c.Name == wrong.Name && (wrong.Key == "" || c.Key == wrong.Key)
	}
	if p.Symptom == rule.CannotStart {
		var env []fix.Fields
		for i, v := range p.Container.Env {
			if c, ok := spec.ConfigOf(&p.Container.Env[i]); ok && isWrong(c) {
				env = append(env, fix.Fields{"name": v.Name, "valueFrom": fix.Fields{prefix + "KeyRef": fix.Fields{field: right}}})
			}
		}
		if len(env) > 0 {
			return fix.PatchContainer(p, text, fix.Fields{"env": env})
		}
	}
	for _, v := range p.Pod.Spec.Volumes {
		sources := spec.ConfigSources(&v)
		if p.Symptom != rule.Pending || v.Projected != nil || len(sources) == 0 || sources[0].Kind != wrong.Kind || sources[0].Name != wrong.Name {
			continue
		}
		change := fix.Fields{map[string]string{"configMap": "name", "secret": "secretName"}[prefix]: right}
		if wrong.Key != "" {
			items := slices.Clone(sources[0].Items)
			for i := range items {
				if items[i].Key == wrong.Key {
					items[i].Key = right
				}
			}
			change = fix.Fields{"items": items}
		}
		return fix.PatchPod(p, text, fix.Fields{"volumes": []fix.Fields{{"name": v.Name, prefix: change}}})
	}
	return fix.Text("%s.", text)
}
