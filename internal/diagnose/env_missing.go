package diagnose

import (
	"strings"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/nearest"
	"github.com/podcause/podcause/report"
)

var envMissing = &Cause{
	ID: "env-missing",
	Doc: Doc{
		Title:   "A required variable or setting is not set",
		Meaning: `The program stops because a value that it needs is missing or empty. Often it is there under a slightly different name.`,
		Confirm: `The log names it, and neither env nor envFrom gives it a value. The report suggests the nearest name in the spec.`,
		Fix:     `Set the variable, or restore its name.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		clue := p.clue(logread.SettingMissing)
		if clue == nil {
			return
		}
		if clue.Name == "" {
			f := p.fromClue("a required setting is not set")
			f.advise(step("Set what the line asks for."))
			p.Report(f)
			return
		}
		name := strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(clue.Name))
		vars, whole := p.environment()
		f := p.fromClue("required variable " + name + " is not set")
		if name != clue.Name {
			f.Summary = "required setting " + clue.Name + " is not set"
		}
		v, set := findVariable(vars, name)
		switch value, known := v.value.Get(); {
		case !set:
			if !whole {
				f.Confidence = report.Possible
			} else if name == clue.Name {
				p.corroborate(&f)
			}
			p.suggestVariable(&f, name, vars, whole)
		case known && value == "":
			// A later envFrom that was not read may replace an earlier one's value.
			if whole || v.from.name == "" {
				p.corroborate(&f)
			}
			f.prove(p.here("spec", "%s is set to nothing", name))
			f.advise(step("Give %s a value.", name))
		case known:
			return
		case v.from.name != "":
			// A ConfigMap that was not read may hold a value, which would refute the line.
			if v.value.Failed() {
				f.Confidence = report.Possible
			}
			f.prove(p.here("spec", "%s comes from key %s of %s", name, v.from.key, v.from))
			if evidence.Find(p.keysOf(v.from), func(key string) bool { return key == v.from.key }).Absent() {
				f.prove(seen(v.from.source(p.pod.Namespace), "that key does not exist, and the reference is optional"))
			}
			f.advise(step("Give key %s of %s a value.", v.from.key, v.from))
		default:
			f.advise(step("Give %s a value.", name))
		}
		p.Report(f)
	},
}

func (p *Pass) suggestVariable(f *Finding, name string, vars []variable, whole bool) {
	names := make([]string, len(vars))
	for i, v := range vars {
		names[i] = v.name
	}
	if meant, ok := nearest.Name(name, names); ok {
		f.prove(p.here("spec", "it has %s, and no %s", meant, name))
		f.advise(step("Rename %s to %s, or set both.", meant, name))
		return
	}
	if whole {
		f.prove(p.here("spec", "neither env nor envFrom sets %s", name))
	}
	f.advise(step("Set %s in the container's env.", name))
}
