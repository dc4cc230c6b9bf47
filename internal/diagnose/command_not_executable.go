package diagnose

import (
	"cmp"
	"strings"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/report"
)

var commandNotExecutable = &Cause{
	ID: "command-not-executable",
	Doc: Doc{
		Title: "The command is there and cannot run",
		Meaning: `The file lacks its execute bit, it is a folder, its first line ends in a carriage return, or its interpreter
			or dynamic loader is missing. In the last two cases the kernel says "no such file or directory" of
			a file that exists.`,
		Confirm: `The runtime or a shell reports it. A script that comes from a ConfigMap is read, to tell line endings from a missing interpreter.`,
		Fix:     `Set the mode (defaultMode for a ConfigMap), save the script with LF endings, or build for the image's C library.`,
	},
	On:       crashing | unstartable,
	Explains: []report.Cause{"command-not-found", "wrong-architecture"},
	Check: func(p *Pass) {
		clue := p.startClue(logread.NotExecutable)
		file := ""
		if clue != nil {
			file = cmp.Or(clue.Path, clue.Name)
		} else if clue = cmp.Or(p.clue(logread.CommandNotFound), p.startClue(logread.WrongArchitecture)); clue != nil {
			// A script with no interpreter gets "not found" from some shells, and one that names none "exec format error".
			file = cmp.Or(clue.Name, clue.Path)
		} else {
			return
		}
		if file == "" && p.read().origin == "runtime" && len(p.container.Command) > 0 {
			file = p.container.Command[0]
		}
		c, mounted := p.configAt(file)
		var script string
		if mounted {
			script = p.valueOf(c).Or("")
		}
		shebang, _, _ := strings.Cut(script, "\n")
		headless := clue.Kind == logread.WrongArchitecture && script != "" && !strings.HasPrefix(shebang, "#!")
		if clue.Kind == logread.CommandNotFound && !strings.HasPrefix(shebang, "#!") || clue.Kind == logread.WrongArchitecture && !headless {
			return
		}
		file = cmp.Or(file, "its command")
		f := p.fromClue("")
		switch {
		case headless:
			f.Summary = file + " is a script with no #! line"
			f.prove(seen(c.source(p.pod.Namespace), "the first line of %s is %q", c.key, shebang))
			f.advise(step("Start the script with #!/bin/sh, or its own interpreter."))
		case clue.Detail == logread.NotAFile:
			f.Summary = file + " is a folder, not a program"
			f.advise(step("Name the program itself. A subPath that its volume lacks becomes a folder."))
		case clue.Detail == logread.Mode:
			f.Summary = file + " lacks the execute permission"
			p.confirmFromRuntime(&f)
			if mounted {
				f.prove(p.here("spec", "it comes from %s, whose files are not executable by default", c))
				f.advise(step("Set defaultMode: 0755 on the volume of %s.", c))
			} else {
				f.advise(step("Make it executable in the image, with chmod +x."))
			}
		case clue.Detail == logread.CRLF || strings.HasSuffix(shebang, "\r"):
			f.Summary = file + " has Windows (CRLF) line endings"
			if strings.HasSuffix(shebang, "\r") {
				f.prove(seen(c.source(p.pod.Namespace), "the first line of %s is %q", c.key, shebang))
				p.corroborate(&f)
			}
			f.advise(step("Save the script with LF line endings."))
		case strings.HasPrefix(shebang, "#!"):
			f.Summary = "the interpreter of " + file + " is not in the image"
			f.prove(seen(c.source(p.pod.Namespace), "the first line of %s is %q", c.key, shebang))
			f.advise(step("Name an interpreter that the image has."))
		default:
			f.Summary = file + " exists, and its interpreter or loader does not"
			f.advise(step("For a script, check its first line and CRLF endings. For a binary, link it statically or use the C library it was built for."))
		}
		p.Report(f)
	},
}
