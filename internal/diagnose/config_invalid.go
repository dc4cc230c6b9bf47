package diagnose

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
	"github.com/podcause/podcause/report"
)

var configInvalid = &Cause{
	ID: "config-invalid",
	Doc: Doc{
		Title:   "The program rejects the content of a mounted file or a variable",
		Meaning: `The configuration is there, and has a syntax error, an unknown setting or a value of the wrong type.`,
		Confirm: `The log names the file, the variable or the value, and that leads to a key of a ConfigMap or
			Secret, or to the spec. A ConfigMap's offending line is quoted; a Secret's never is.`,
		Fix: `Correct the key or the variable. The next restart reads a mounted file anew, unless it is mounted by subPath.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		clue := p.clue(logread.ConfigInvalid)
		if clue == nil {
			p.checkSyntax()
			return
		}
		f := p.fromClue("the program rejects its configuration")
		if c, ok := p.configAt(clue.Path); ok && clue.Path != "" {
			p.blameFile(&f, c, clue)
			// Some programs call a file that they cannot find invalid.
			if slices.Contains(p.keysOf(c).Or(nil), c.key) {
				p.corroborate(&f)
			}
		} else if v, ok := p.rejectedVariable(clue); ok {
			p.blameVariable(&f, v)
		} else if c, ok := p.guessFile(clue); ok {
			p.blameFile(&f, c, clue)
		} else {
			f.Confidence = report.Possible
			f.advise(step("Correct what the line names. It is in no ConfigMap, Secret or variable that was seen."))
		}
		p.Report(f)
	},
}

func (p *Pass) blameFile(f *Finding, c config, clue *logread.Clue) {
	f.Summary = fmt.Sprintf("the program rejects %s in %s", c.key, c)
	lines := strings.Split(p.valueOf(c).Or(""), "\n")
	n := clue.LineNumber
	if n == 0 && clue.Value != "" {
		n = 1 + slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, clue.Value) })
	}
	switch {
	case n > 0 && n <= len(lines) && lines[n-1] != "":
		f.prove(seen(c.source(p.pod.Namespace), "%s line %d: %s", c.key, n, lines[n-1]))
	case n > 0:
		f.prove(seen(c.source(p.pod.Namespace), "line %d of key %s is at fault", n, c.key))
	}
	f.Culprit = c.kind.Ref(p.pod.Namespace, c.name)
	f.advise(p.kubectl(fmt.Sprintf("Correct %s:", c.key), p.pod.Namespace, "edit", argument(f.Culprit)))
}

// rejectedVariable finds the variable that a line names, or the only one that has the rejected value.
func (p *Pass) rejectedVariable(clue *logread.Clue) (variable, bool) {
	vars, whole := p.environment()
	if v, ok := findVariable(vars, strings.ToUpper(clue.Name)); ok {
		return v, true
	}
	whole = whole && !slices.ContainsFunc(vars, func(v variable) bool { return v.value.Failed() })
	vars = slices.DeleteFunc(vars, func(v variable) bool { return clue.Value == "" || v.value.Or("") != clue.Value })
	if len(vars) != 1 || !whole {
		return variable{}, false
	}
	return vars[0], true
}

func (p *Pass) blameVariable(f *Finding, v variable) {
	f.Summary = "the program rejects the value of " + v.name
	text := v.name
	if value, known := v.value.Get(); known {
		text += fmt.Sprintf(" is %q", value)
	}
	if v.from.name == "" {
		f.advise(step("Correct %s in the container's env.", v.name))
	} else {
		text += fmt.Sprintf(", from key %s of %s", v.from.key, v.from)
		f.advise(step("Correct key %s of %s.", v.from.key, v.from))
	}
	f.prove(p.here("spec", "%s", text))
}

// mountedFiles lists the keys that are mounted as files, and says whether that is all of them.
func (p *Pass) mountedFiles() (files []config, whole bool) {
	whole = evidence.ShowsUnset(p.pod)
	for _, m := range p.mounts() {
		for _, s := range configSources(m.volume) {
			keys := p.keysOf(s.config)
			whole = whole && !keys.Unknown()
			for _, key := range keys.Or(nil) {
				if m.SubPath == "" || m.SubPath == key || len(s.items) > 0 {
					files = append(files, config{s.kind, s.name, key})
				}
			}
		}
	}
	return files, whole
}

// guessFile finds the mounted file that is meant by a line with no usable path:
// the one of that name, the one that holds the rejected value, or the only one.
func (p *Pass) guessFile(clue *logread.Clue) (config, bool) {
	files, whole := p.mountedFiles()
	for _, c := range files {
		if clue.Path != "" && c.key == path.Base(clue.Path) || clue.Value != "" && strings.Contains(p.valueOf(c).Or(""), clue.Value) {
			return c, true
		}
	}
	if len(files) != 1 || !whole || path.IsAbs(clue.Path) {
		return config{}, false
	}
	return files[0], true
}

var parserError = regexp.MustCompile(`(?i)json|yaml|invalid character|unexpected (token|end)|(syntax|scanner|parser?) ?(error|exception)`)

// checkSyntax covers a parser's error that names no file, when a mounted one really does not parse.
func (p *Pass) checkSyntax() {
	if clue := p.clue(logread.Failure); clue == nil || !parserError.MatchString(clue.Text) {
		return
	}
	files, _ := p.mountedFiles()
	for _, c := range files {
		text := p.valueOf(c).Or("")
		// Masking and cutting can break a sound file, and a template is not meant to parse.
		if text == "" || strings.Contains(text, redact.Mask) || strings.HasSuffix(text, evidence.CutMark) || strings.Contains(text, "{{") {
			continue
		}
		var err error
		switch path.Ext(c.key) {
		case ".json":
			err = json.Unmarshal([]byte(text), new(json.RawMessage))
		case ".yaml", ".yml":
			_, err = yaml.YAMLToJSON([]byte(text))
		}
		if err == nil {
			continue
		}
		var at logread.Clue
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			at.LineNumber = 1 + strings.Count(text[:min(max(int(syntax.Offset)-1, 0), len(text))], "\n")
		}
		f := p.fromClue("")
		f.prove(seen(c.source(p.pod.Namespace), "%s does not parse: %v", c.key, err))
		p.blameFile(&f, c, &at)
		p.Report(f)
		return
	}
}
