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
		Title: "ConfigMap, Secret or key not found",
		Meaning: `The pod shows CreateContainerConfigError (for an environment variable) or ContainerCreating (for a volume), and the container has no log. Or
			it shows CrashLoopBackOff, because the program needs a file that is not in its mounted ConfigMap or Secret.`,
		Confirm: `The kubelet's message or the log names what is missing, and the API server is checked for it. The report suggests the most similar name or
			key. It shows the names of a Secret's keys, but never their values.`,
		Fix:      `Create the ConfigMap, Secret or key, or correct the reference in the pod's spec. The kubelet retries by itself.`,
		Statuses: []string{"CreateContainerConfigError", "ContainerCreating", "CrashLoopBackOff", "Error"},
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

// checkVolumes looks for the Event that names the object, since a later Event often says only that the wait timed out. It also checks the
// spec, since Events expire.
func checkVolumes(p *rule.Pass) {
	if p.Pod.Spec.NodeName == "" {
		return
	}
	namesConfig := func(e *corev1.Event) bool {
		_, ok := configIn(p, e.Message)
		return ok && e.Reason == "FailedMount"
	}
	if e := kube.LastEvent(p, p.Pod, namesConfig); e != nil {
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

// reportMissing completes and reports a finding, unless the object or key exists now. Only an error from the kubelet or the program (sawError)
// can confirm it, since the object may have been deleted after its volume was mounted.
func reportMissing(p *rule.Pass, c spec.Config, sawError bool, f rule.Finding) bool {
	keys, namespace := spec.KeysOf(p, c), p.Pod.Namespace
	names, read := keys.Get()
	if read && (c.Key == "" || slices.Contains(names, c.Key)) {
		return false
	}
	if !keys.Unknown() && sawError {
		lastrun.Confirm(p, &f)
	}
	if c.Key == "" || keys.Absent() {
		f.Summary, f.Culprit = fmt.Sprintf("%s does not exist", c), c.Ref(namespace)
		if similar, ok := kube.NearestName(p, c.Kind, namespace, c.Name); ok {
			f.AddEvidence(rule.ObjectEvidence(c.Ref(namespace), "a %s with a similar name exists: %s", c.Kind.Kind, similar))
			f.AddFix(correctReference(p, fmt.Sprintf("Create %s, or change the reference to %s", c, similar), spec.Config{Kind: c.Kind, Name: c.Name}, similar))
		} else {
			f.AddFix(fix.Text("Create %s in namespace %s, or correct the name.", c, namespace))
		}
	} else {
		f.Summary = fmt.Sprintf("%s has no key %s", c, c.Key)
		if read {
			f.AddEvidence(rule.ObjectEvidence(c.Ref(namespace), "%s has the keys: %s", c.Name, phrase.List(names)))
		}
		if similar, ok := nearest.Name(c.Key, names); ok {
			f.AddFix(correctReference(p, fmt.Sprintf("Add the key %s, or change the reference to %s", c.Key, similar), c, similar))
		} else {
			f.AddFix(fix.Text("Add the key %s to %s, or correct the reference in the pod's spec.", c.Key, c))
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
