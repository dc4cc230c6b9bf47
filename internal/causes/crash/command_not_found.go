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
		Title: "Command not found, or executable file not found in $PATH",
		Meaning: `The pod shows CrashLoopBackOff or RunContainerError. The command is mistyped, is not in the image (a distroless image has no shell), is
			hidden by a volume, or shares one list item with its arguments.`,
		Confirm:  `The container runtime's start error names the command, or a shell's last error is that the command was not found.`,
		Fix:      `Correct the command, write each argument as a separate list item, or use an image that has the command.`,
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
			f.Summary = "the command and its arguments are written as one list item"
			f.AddFix(splitCommand(p, name))
		case fromRuntime && strings.HasPrefix(name, "-"):
			f.Summary = fmt.Sprintf("the flag %s is run as if it were the command", name)
			f.AddFix(fix.Text("Put the program in the container's command, and its flags in args."))
		case mounted:
			f.Summary = fmt.Sprintf("command %q is not in volume %s", name, m.Name)
			f.AddEvidence(p.Evidencef("spec", "volume %s hides the image's own files at %s", m.Name, m.MountPath))
			f.AddFix(fix.Text("Put the command in that volume, or mount the volume at another path."))
		default:
			f.AddFix(fix.Text("Correct the command, or use an image that has it."))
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
	text := fmt.Sprintf("Set %s to the list %s", field, spec.YAMLList(words))
	if len(list) == 0 || list[0] != joined {
		return fix.Text("%s", text)
	}
	return fix.PatchContainer(p, text, fix.Fields{field: append(words, list[1:]...)})
}
