package crash

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/redact"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var configInvalid = &rule.Cause{
	ID: "config-invalid",
	Doc: rule.Doc{
		Title:   "Invalid configuration in a mounted file or an environment variable",
		Meaning: `The pod shows CrashLoopBackOff or Error. The program's configuration has a syntax error, an unknown setting or a value of the wrong type.`,
		Confirm: `The log names a file, an environment variable or a value, which is traced to a key of a ConfigMap or Secret, or to the pod's spec. The report
			quotes the faulty line of a ConfigMap, but never of a Secret.`,
		Fix:      `Correct the key or the variable. The container reads it again at its next restart, but a file mounted with subPath may need a new pod.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Env | specdiff.Mounts,
	Check: func(p *rule.Pass) {
		clue := lastrun.Clue(p, logread.ConfigInvalid)
		if clue == nil {
			checkSyntax(p)
			return
		}
		f := lastrun.NewFinding(p, clue, "the program rejects its configuration")
		if c, ok := spec.ConfigAt(p, clue.Path); ok && clue.Path != "" {
			blameFile(p, &f, c, clue)
			// Some programs also say "invalid" when they cannot find the file.
			if slices.Contains(spec.KeysOf(p, c).Or(nil), c.Key) {
				lastrun.Confirm(p, &f)
			}
		} else if v, ok := rejectedVariable(p, clue); ok {
			blameVariable(p, &f, v)
		} else if c, ok := guessFile(p, clue); ok {
			blameFile(p, &f, c, clue)
		} else {
			f.Confidence = report.Possible
			f.AddFix(fix.Text("Correct the configuration that the error is about. The error could not be traced to a ConfigMap, a Secret or an environment variable."))
		}
		p.Report(f)
	},
}

func blameFile(p *rule.Pass, f *rule.Finding, c spec.Config, clue *logread.Clue) {
	f.Summary = fmt.Sprintf("the program rejects %s in %s", c.Key, c)
	lines := strings.Split(spec.ValueOf(p, c).Or(""), "\n")
	n := clue.LineNumber
	if n == 0 && clue.Value != "" {
		n = 1 + slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, clue.Value) })
	}
	switch {
	case n > 0 && n <= len(lines) && lines[n-1] != "":
		f.AddEvidence(rule.ObjectEvidence(c.Ref(p.Pod.Namespace), "%s line %d: %s", c.Key, n, lines[n-1]))
	case n > 0:
		f.AddEvidence(rule.ObjectEvidence(c.Ref(p.Pod.Namespace), "the error is on line %d of key %s", n, c.Key))
	}
	f.Culprit = c.Ref(p.Pod.Namespace)
	f.AddFix(fix.Kubectl(p, fmt.Sprintf("Correct %s:", c.Key), p.Pod.Namespace, "edit", kube.KubectlName(f.Culprit)))
}

// rejectedVariable finds the variable that a line names, or the only one that has the rejected value.
func rejectedVariable(p *rule.Pass, clue *logread.Clue) (spec.Variable, bool) {
	vars, complete := spec.Environment(p)
	if v, ok := spec.FindVariable(vars, strings.ToUpper(clue.Name)); ok {
		return v, true
	}
	complete = complete && !slices.ContainsFunc(vars, func(v spec.Variable) bool { return v.Value.Failed() })
	vars = slices.DeleteFunc(vars, func(v spec.Variable) bool { return clue.Value == "" || v.Value.Or("") != clue.Value })
	if len(vars) != 1 || !complete {
		return spec.Variable{}, false
	}
	return vars[0], true
}

func blameVariable(p *rule.Pass, f *rule.Finding, v spec.Variable) {
	f.Summary = "the program rejects the value of environment variable " + v.Name
	text := v.Name
	if value, known := v.Value.Get(); known {
		text += fmt.Sprintf(" is %q", value)
	}
	if v.From.Name == "" {
		f.AddFix(fix.Text("Correct %s in the container's env.", v.Name))
	} else {
		text += fmt.Sprintf(", from key %s of %s", v.From.Key, v.From)
		f.AddFix(fix.Text("Correct key %s of %s.", v.From.Key, v.From))
	}
	f.AddEvidence(p.Evidencef("spec", "%s", text))
}

// mountedFiles lists the keys that are mounted as files, and says whether that is all of them.
func mountedFiles(p *rule.Pass) (files []spec.Config, complete bool) {
	complete = evidence.ShowsUnset(p.Pod)
	for _, m := range spec.Mounts(p) {
		for _, s := range spec.ConfigSources(m.Volume) {
			keys := spec.KeysOf(p, s.Config)
			complete = complete && !keys.Unknown()
			for _, key := range keys.Or(nil) {
				if m.SubPath == "" || m.SubPath == key || len(s.Items) > 0 {
					files = append(files, spec.Config{Kind: s.Kind, Name: s.Name, Key: key})
				}
			}
		}
	}
	return files, complete
}

// guessFile finds the mounted file that an error with no usable path is about: the one with that name, the one that contains the rejected
// value, or the only one.
func guessFile(p *rule.Pass, clue *logread.Clue) (spec.Config, bool) {
	files, complete := mountedFiles(p)
	for _, c := range files {
		if clue.Path != "" && c.Key == path.Base(clue.Path) || clue.Value != "" && strings.Contains(spec.ValueOf(p, c).Or(""), clue.Value) {
			return c, true
		}
	}
	if len(files) != 1 || !complete || path.IsAbs(clue.Path) {
		return spec.Config{}, false
	}
	return files[0], true
}

var parserError = regexp.MustCompile(`(?i)json|yaml|invalid character|unexpected (token|end)|(syntax|scanner|parser?) ?(error|exception)`)

// checkSyntax covers a parser's error that names no file, when a mounted one really does not parse.
func checkSyntax(p *rule.Pass) {
	clue := lastrun.Clue(p, logread.Failure)
	if clue == nil || !parserError.MatchString(clue.Text) {
		return
	}
	files, _ := mountedFiles(p)
	for _, c := range files {
		text := spec.ValueOf(p, c).Or("")
		// Masking or truncation can make a valid file fail to parse, and a template is not meant to parse.
		if text == "" || strings.Contains(text, redact.Mask) || strings.HasSuffix(text, evidence.CutMark) || strings.Contains(text, "{{") {
			continue
		}
		var err error
		switch path.Ext(c.Key) {
		case ".json":
			err = json.Unmarshal([]byte(text), new(json.RawMessage))
		case ".yaml", ".yml":
			_, err = yaml.YAMLToJSON([]byte(text))
		}
		if err == nil {
			continue
		}
		var position logread.Clue
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			position.LineNumber = 1 + strings.Count(text[:min(max(int(syntax.Offset)-1, 0), len(text))], "\n")
		}
		f := lastrun.NewFinding(p, clue, "")
		f.AddEvidence(rule.ObjectEvidence(c.Ref(p.Pod.Namespace), "%s does not parse: %v", c.Key, err))
		blameFile(p, &f, c, &position)
		p.Report(f)
		return
	}
}
