package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/report"
)

var commandNotFound = &Cause{
	ID: "command-not-found",
	Doc: Doc{
		Title: "The entry point, or a command that it calls, is not in the image",
		Meaning: `The name is mistyped, the image lacks the program (a distroless one has no shell), a volume
			hides it, or a command and its arguments were written as one word.`,
		Confirm: `The runtime's start error names it, or the last thing that a shell reports is that it was not found.`,
		Fix:     `Correct the command, give each argument its own list item, or use an image that has it.`,
	},
	On: crashing | unstartable,
	Check: func(p *Pass) {
		clue := p.startClue(logread.CommandNotFound)
		if clue == nil {
			return
		}
		name := cmp.Or(clue.Name, clue.Path)
		f := p.fromClue(fmt.Sprintf("command %q is not in the image", name))
		fromRuntime := p.ending().by == runtimeError
		p.confirmFromRuntime(&f)
		m, mounted := p.mountAt(name)
		switch {
		case fromRuntime && strings.Contains(strings.TrimSpace(name), " "):
			f.Summary = "its command and arguments are written as one word"
			f.advise(p.splitCommand(name))
		case fromRuntime && strings.HasPrefix(name, "-"):
			f.Summary = fmt.Sprintf("the flag %s is run as if it were the command", name)
			f.advise(step("Name the program in command, and put its flags in args."))
		case mounted:
			f.Summary = fmt.Sprintf("command %q is not in volume %s", name, m.Name)
			f.prove(p.here("spec", "volume %s hides what the image has at %s", m.Name, m.MountPath))
			f.advise(step("Put it in that volume, or mount the volume elsewhere."))
		default:
			f.advise(step("Correct the name, or use an image that has it."))
		}
		p.Report(f)
	},
}

func (p *Pass) splitCommand(joined string) report.Step {
	words := strings.Fields(joined)
	if strings.ContainsAny(joined, "|&;<>$\"'`*") {
		words = []string{"sh", "-c", joined}
	}
	field, list := "command", p.container.Command
	if len(list) == 0 {
		field, list = "args", p.container.Args
	}
	text := fmt.Sprintf("Write it as %s: %s", field, yamlList(words))
	if len(list) == 0 || list[0] != joined {
		return step("%s", text)
	}
	return p.patchContainer(text, tree{field: append(words, list[1:]...)})
}
