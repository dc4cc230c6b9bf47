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
		Title: "Unknown flag or invalid argument",
		Meaning: `The pod shows CrashLoopBackOff or Error. A flag or subcommand is mistyped, was removed in this version, or shares a list item with its
			value.`,
		Confirm:  `The log says that an argument was rejected. The cause is confirmed only if that flag is in the container's command or args.`,
		Fix:      `Correct or remove the argument in the container's command or args.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Args,
	Check: lastrun.OnClue(logread.BadArguments, func(p *rule.Pass, clue *logread.Clue) {
		f := lastrun.NewFinding(p, clue, "the program rejects its arguments")
		command := slices.Concat(p.Container.Command, p.Container.Args)
		undashed := strings.TrimLeft(clue.Name, "-")
		// Some programs print only the one letter that they did not recognise.
		i := slices.IndexFunc(command, func(word string) bool {
			return len(undashed) > 1 && strings.Contains(word, undashed) || undashed != "" && slices.Contains(strings.Fields(word), "-"+undashed)
		})
		if exact := slices.IndexFunc(command, func(word string) bool { return undashed != "" && flagName(word) == flagName(undashed) }); exact >= 0 {
			i = exact
		}
		if clue.Name != "" {
			f.Summary = "the program rejects the argument " + clue.Name
		}
		if len(command) > 0 {
			f.AddEvidence(p.Evidencef("spec", "the container runs %s", spec.CommandText(command)))
		}
		if _, scripted := spec.ScriptOf(command); i >= 0 && !scripted {
			// The name may be only a part of another flag, or of a value.
			if flagName(command[i]) == flagName(clue.Name) {
				lastrun.Confirm(p, &f)
			}
			if strings.HasPrefix(command[i], "-") && strings.Contains(command[i], " ") {
				f.AddFix(fix.Text("Write the flag and its value as separate list items: %s", spec.YAMLList(strings.Fields(command[i]))))
			}
		}
		f.AddFix(fix.Text("Correct or remove the argument. Check which arguments this version of the program accepts."))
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
