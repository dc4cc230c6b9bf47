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
		Title:    "A required environment variable or setting is not set",
		Meaning:  `The pod shows CrashLoopBackOff or Error. A value that the program needs is missing or empty. Often it is set under a similar name.`,
		Confirm:  `The log names the variable, and neither env nor envFrom gives it a value. The report suggests the most similar name in the spec.`,
		Fix:      `Set the environment variable, or correct its name.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Env,
	Check: lastrun.OnClue(logread.SettingMissing, func(p *rule.Pass, clue *logread.Clue) {
		if clue.Name == "" {
			f := lastrun.NewFinding(p, clue, "a required setting is not set; see the error for which one")
			f.AddFix(fix.Text("Find the setting in the quoted error or in the program's manual, and give it a value."))
			p.Report(f)
			return
		}
		name := strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(clue.Name))
		vars, complete := spec.Environment(p)
		f := lastrun.NewFinding(p, clue, "required environment variable "+name+" is not set")
		if name != clue.Name {
			f.Summary = "required setting " + clue.Name + " is not set"
		}
		v, set := spec.FindVariable(vars, name)
		switch value, known := v.Value.Get(); {
		case !set:
			if !complete {
				f.Confidence = report.Possible
			} else if name == clue.Name {
				lastrun.Confirm(p, &f)
			}
			suggestVariable(p, &f, name, vars, complete)
		case known && value == "":
			// A later envFrom that was not read may replace an earlier one's value.
			if complete || v.From.Name == "" {
				lastrun.Confirm(p, &f)
			}
			f.AddEvidence(p.Evidencef("spec", "%s is set to an empty string", name))
			f.AddFix(fix.Text("Give %s a value.", name))
		case known:
			return
		case v.From.Name != "":
			// A ConfigMap that was not read may have a value, which would contradict the log.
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

func suggestVariable(p *rule.Pass, f *rule.Finding, name string, vars []spec.Variable, complete bool) {
	names := make([]string, len(vars))
	for i, v := range vars {
		names[i] = v.Name
	}
	if similar, ok := nearest.Name(name, names); ok {
		f.AddEvidence(p.Evidencef("spec", "the container has %s, but not %s", similar, name))
		f.AddFix(fix.Text("Rename %s to %s, or set both.", similar, name))
		return
	}
	if complete {
		f.AddEvidence(p.Evidencef("spec", "neither env nor envFrom sets %s", name))
	}
	f.AddFix(fix.Text("Set %s in the container's env.", name))
}
