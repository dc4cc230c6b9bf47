package crash

import (
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
)

var badArguments = &rule.Cause{
	ID: "bad-arguments",
	Doc: rule.Doc{
		Title:    "The program rejects its flags",
		Meaning:  `A flag or subcommand is mistyped, was removed in this version, or was written as one word with its value.`,
		Confirm:  `The program says so before it prints its usage, and the flag is in the container's command line.`,
		Fix:      `Correct or remove the argument.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Args,
	Check: lastrun.OnClue(logread.BadArguments, func(p *rule.Pass, clue *logread.Clue) {
		f := lastrun.NewFinding(p, clue, "the program rejects its arguments")
		command := slices.Concat(p.Container.Command, p.Container.Args)
		bare := strings.TrimLeft(clue.Name, "-")
		// Some programs name only the letter that they stumbled on.
		i := slices.IndexFunc(command, func(word string) bool {
			return len(bare) > 1 && strings.Contains(word, bare) || bare != "" && slices.Contains(strings.Fields(word), "-"+bare)
		})
		if exact := slices.IndexFunc(command, func(word string) bool { return bare != "" && flagName(word) == flagName(bare) }); exact >= 0 {
			i = exact
		}
		if clue.Name != "" {
			f.Summary = "the program rejects the argument " + clue.Name
		}
		if len(command) > 0 {
			f.AddEvidence(p.Evidencef("spec", "it runs %s", spec.CommandText(command)))
		}
		if _, scripted := spec.ScriptOf(command); i >= 0 && !scripted {
			// The name may be only a part of another flag, or of a value.
			if flagName(command[i]) == flagName(clue.Name) {
				lastrun.Confirm(p, &f)
			}
			if strings.HasPrefix(command[i], "-") && strings.Contains(command[i], " ") {
				f.AddFix(fix.Text("Give the flag and its value a list item each: %s", spec.YAMLList(strings.Fields(command[i]))))
			}
		}
		f.AddFix(fix.Text("Correct or remove it, going by the usage of this version."))
		p.Report(f)
	}),
}

// flagName is an argument without its dashes and its value.
func flagName(word string) string {
	name := strings.TrimLeft(word, "-")
	if end := strings.IndexAny(name, "= "); end >= 0 {
		return name[:end]
	}
	return name
}
