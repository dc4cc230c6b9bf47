package crash

import (
	"cmp"
	"strings"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var commandNotExecutable = &rule.Cause{
	ID: "command-not-executable",
	Doc: rule.Doc{
		Title: "The command is there and cannot run",
		Meaning: `The file lacks its execute bit, it is a folder, its first line ends in a carriage return, or its interpreter
			or dynamic loader is missing. In the last two cases the kernel says "no such file or directory" of
			a file that exists.`,
		Confirm:  `The runtime or a shell reports it. A script that comes from a ConfigMap is read, to tell line endings from a missing interpreter.`,
		Fix:      `Set the mode (defaultMode for a ConfigMap), save the script with LF endings, or build for the image's C library.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "RunContainerError", "StartError", "CreateContainerError"},
	},
	On:         rule.Crashing | rule.CannotStart,
	SpecFields: specdiff.Command,
	Explains:   []report.Cause{"command-not-found", "wrong-architecture"},
	Check: func(p *rule.Pass) {
		clue := lastrun.StartClue(p, logread.NotExecutable)
		file := ""
		if clue != nil {
			file = cmp.Or(clue.Path, clue.Name)
		} else if clue = cmp.Or(lastrun.Clue(p, logread.CommandNotFound), lastrun.StartClue(p, logread.WrongArchitecture)); clue != nil {
			// A script with no interpreter gets "not found" from some shells, and one that names none "exec format error".
			file = cmp.Or(clue.Name, clue.Path)
		} else {
			return
		}
		if file == "" && lastrun.OutputOf(p).Origin == "runtime" && len(p.Container.Command) > 0 {
			file = p.Container.Command[0]
		}
		c, mounted := spec.ConfigAt(p, file)
		var script string
		if mounted {
			script = spec.ValueOf(p, c).Or("")
		}
		shebang, _, _ := strings.Cut(script, "\n")
		headless := clue.Kind == logread.WrongArchitecture && script != "" && !strings.HasPrefix(shebang, "#!")
		if clue.Kind == logread.CommandNotFound && !strings.HasPrefix(shebang, "#!") || clue.Kind == logread.WrongArchitecture && !headless {
			return
		}
		file = cmp.Or(file, "its command")
		f := lastrun.NewFinding(p, clue, "")
		switch {
		case headless:
			f.Summary = file + " is a script with no #! line"
			f.AddEvidence(rule.ObjectEvidence(c.Ref(p.Pod.Namespace), "the first line of %s is %q", c.Key, shebang))
			f.AddFix(fix.Text("Start the script with #!/bin/sh, or its own interpreter."))
		case clue.Detail == logread.NotAFile:
			f.Summary = file + " is a folder, not a program"
			f.AddFix(fix.Text("Name the program itself. A subPath that its volume lacks becomes a folder."))
		case clue.Detail == logread.Mode:
			f.Summary = file + " lacks the execute permission"
			lastrun.ConfirmFromRuntime(p, &f)
			if mounted {
				f.AddEvidence(p.Evidencef("spec", "it comes from %s, whose files are not executable by default", c))
				f.AddFix(fix.Text("Set defaultMode: 0755 on the volume of %s.", c))
			} else {
				f.AddFix(fix.Text("Make it executable in the image, with chmod +x."))
			}
		case clue.Detail == logread.CRLF || strings.HasSuffix(shebang, "\r"):
			f.Summary = file + " has Windows (CRLF) line endings"
			if strings.HasSuffix(shebang, "\r") {
				f.AddEvidence(rule.ObjectEvidence(c.Ref(p.Pod.Namespace), "the first line of %s is %q", c.Key, shebang))
				lastrun.Confirm(p, &f)
			}
			f.AddFix(fix.Text("Save the script with LF line endings."))
		case strings.HasPrefix(shebang, "#!"):
			f.Summary = "the interpreter of " + file + " is not in the image"
			f.AddEvidence(rule.ObjectEvidence(c.Ref(p.Pod.Namespace), "the first line of %s is %q", c.Key, shebang))
			f.AddFix(fix.Text("Name an interpreter that the image has."))
		default:
			f.Summary = file + " exists, and its interpreter or loader does not"
			f.AddFix(fix.Text("For a script, check its first line and CRLF endings. For a binary, link it statically or use the C library it was built for."))
		}
		p.Report(f)
	},
}
