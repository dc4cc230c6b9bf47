package crash

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var commandNotFound = &rule.Cause{
	ID: "command-not-found",
	Doc: rule.Doc{
		Title: "The entry point, or a command that it calls, is not in the image",
		Meaning: `The name is mistyped, the image lacks the program (a distroless one has no shell), a volume
			hides it, or a command and its arguments were written as one word.`,
		Confirm:  `The runtime's start error names it, or the last thing that a shell reports is that it was not found.`,
		Fix:      `Correct the command, give each argument its own list item, or use an image that has it.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "RunContainerError", "StartError", "CreateContainerError"},
	},
	On:         rule.Crashing | rule.CannotStart,
	SpecFields: specdiff.Command,
	Check: func(p *rule.Pass) {
		clue := lastrun.StartClue(p, logread.CommandNotFound)
		if clue == nil {
			return
		}
		name := cmp.Or(clue.Name, clue.Path)
		f := lastrun.NewFinding(p, clue, fmt.Sprintf("command %q is not in the image", name))
		fromRuntime := lastrun.TerminationOf(p).By == lastrun.RuntimeError
		lastrun.ConfirmFromRuntime(p, &f)
		m, mounted := spec.MountAt(p, name)
		switch {
		case fromRuntime && strings.Contains(strings.TrimSpace(name), " "):
			f.Summary = "its command and arguments are written as one word"
			f.AddFix(splitCommand(p, name))
		case fromRuntime && strings.HasPrefix(name, "-"):
			f.Summary = fmt.Sprintf("the flag %s is run as if it were the command", name)
			f.AddFix(fix.Text("Name the program in command, and put its flags in args."))
		case mounted:
			f.Summary = fmt.Sprintf("command %q is not in volume %s", name, m.Name)
			f.AddEvidence(p.Evidencef("spec", "volume %s hides what the image has at %s", m.Name, m.MountPath))
			f.AddFix(fix.Text("Put it in that volume, or mount the volume elsewhere."))
		default:
			f.AddFix(fix.Text("Correct the name, or use an image that has it."))
		}
		p.Report(f)
	},
}

func splitCommand(p *rule.Pass, joined string) report.Step {
	words := strings.Fields(joined)
	if strings.ContainsAny(joined, "|&;<>$\"'`*") {
		words = []string{"sh", "-c", joined}
	}
	field, list := "command", p.Container.Command
	if len(list) == 0 {
		field, list = "args", p.Container.Args
	}
	text := fmt.Sprintf("Write it as %s: %s", field, spec.YAMLList(words))
	if len(list) == 0 || list[0] != joined {
		return fix.Text("%s", text)
	}
	return fix.PatchContainer(p, text, fix.Fields{field: append(words, list[1:]...)})
}
