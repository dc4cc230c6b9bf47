package crash

import (
	"strings"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/nearest"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var envMissing = &rule.Cause{
	ID: "env-missing",
	Doc: rule.Doc{
		Title:    "A required variable or setting is not set",
		Meaning:  `The program stops because a value that it needs is missing or empty. Often it is there under a slightly different name.`,
		Confirm:  `The log names it, and neither env nor envFrom gives it a value. The report suggests the nearest name in the spec.`,
		Fix:      `Set the variable, or restore its name.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Env,
	Check: lastrun.OnClue(logread.SettingMissing, func(p *rule.Pass, clue *logread.Clue) {
		if clue.Name == "" {
			f := lastrun.NewFinding(p, clue, "a required setting is not set")
			f.AddFix(fix.Text("Set what the line asks for."))
			p.Report(f)
			return
		}
		name := strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(clue.Name))
		vars, whole := spec.Environment(p)
		f := lastrun.NewFinding(p, clue, "required variable "+name+" is not set")
		if name != clue.Name {
			f.Summary = "required setting " + clue.Name + " is not set"
		}
		v, set := spec.FindVariable(vars, name)
		switch value, known := v.Value.Get(); {
		case !set:
			if !whole {
				f.Confidence = report.Possible
			} else if name == clue.Name {
				lastrun.Confirm(p, &f)
			}
			suggestVariable(p, &f, name, vars, whole)
		case known && value == "":
			// A later envFrom that was not read may replace an earlier one's value.
			if whole || v.From.Name == "" {
				lastrun.Confirm(p, &f)
			}
			f.AddEvidence(p.Evidencef("spec", "%s is set to nothing", name))
			f.AddFix(fix.Text("Give %s a value.", name))
		case known:
			return
		case v.From.Name != "":
			// A ConfigMap that was not read may hold a value, which would refute the line.
			if v.Value.Failed() {
				f.Confidence = report.Possible
			}
			f.AddEvidence(p.Evidencef("spec", "%s comes from key %s of %s", name, v.From.Key, v.From))
			if evidence.Find(spec.KeysOf(p, v.From), func(key string) bool { return key == v.From.Key }).Absent() {
				f.AddEvidence(rule.ObjectEvidence(v.From.Ref(p.Pod.Namespace), "that key does not exist, and the reference is optional"))
			}
			f.AddFix(fix.Text("Give key %s of %s a value.", v.From.Key, v.From))
		default:
			f.AddFix(fix.Text("Give %s a value.", name))
		}
		p.Report(f)
	}),
}

func suggestVariable(p *rule.Pass, f *rule.Finding, name string, vars []spec.Variable, whole bool) {
	names := make([]string, len(vars))
	for i, v := range vars {
		names[i] = v.Name
	}
	if meant, ok := nearest.Name(name, names); ok {
		f.AddEvidence(p.Evidencef("spec", "it has %s, and no %s", meant, name))
		f.AddFix(fix.Text("Rename %s to %s, or set both.", meant, name))
		return
	}
	if whole {
		f.AddEvidence(p.Evidencef("spec", "neither env nor envFrom sets %s", name))
	}
	f.AddFix(fix.Text("Set %s in the container's env.", name))
}
