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
		Title: "The command exists but cannot be executed",
		Meaning: `The pod shows CrashLoopBackOff or RunContainerError. The file has no execute permission, is a directory, has Windows (CRLF) line endings, or
			needs a missing interpreter or dynamic loader. The last two give "no such file or directory" for a file that exists.`,
		Confirm:  `The container runtime or a shell reports the error. A script from a ConfigMap is read, to check its #! line and its line endings.`,
		Fix:      `Make the file executable (defaultMode for a ConfigMap), save the script with LF line endings, or build for the image's C library.`,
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
			// Some shells say "not found" when a script's interpreter is missing. A script with no #! line gives "exec format error".
			file = cmp.Or(clue.Name, clue.Path)
		} else {
			return
		}
		if file == "" && lastrun.OutputOf(p).Origin == "runtime" && len(p.Container.Command) > 0 {
			file = p.Container.Command[0]
		}
		config, mounted := spec.ConfigAt(p, file)
		var script string
		if mounted {
			script = spec.ValueOf(p, config).Or("")
		}
		shebang, _, _ := strings.Cut(script, "\n")
		noShebang := clue.Kind == logread.WrongArchitecture && script != "" && !strings.HasPrefix(shebang, "#!")
		if clue.Kind == logread.CommandNotFound && !strings.HasPrefix(shebang, "#!") || clue.Kind == logread.WrongArchitecture && !noShebang {
			return
		}
		file = cmp.Or(file, "the container's command")
		f := lastrun.NewFinding(p, clue, "")
		firstLine := rule.ObjectEvidence(config.Ref(p.Pod.Namespace), "the first line of %s is %q", config.Key, shebang)
		switch {
		case noShebang:
			f.Summary = file + " is a script with no #! line"
			f.AddEvidence(firstLine)
			f.AddFix(fix.Text("Add a first line that names the script's interpreter, such as #!/bin/sh."))
		case clue.Detail == logread.NotAFile:
			f.Summary = file + " is a directory, not a program"
			f.AddFix(fix.Text("Set the command to the program's own path. Check any subPath: one that is not in the volume is created as a directory."))
		case clue.Detail == logread.Mode:
			f.Summary = file + " has no execute permission"
			lastrun.ConfirmFromRuntime(p, &f)
			if mounted {
				f.AddEvidence(p.Evidencef("spec", "the file comes from %s, whose files are not executable by default", config))
				f.AddFix(fix.Text("Set defaultMode: 0755 on the volume of %s.", config))
			} else {
				f.AddFix(fix.Text("Make the file executable in the image, with chmod +x."))
			}
		case clue.Detail == logread.CRLF || strings.HasSuffix(shebang, "\r"):
			f.Summary = file + " has Windows (CRLF) line endings"
			if strings.HasSuffix(shebang, "\r") {
				f.AddEvidence(firstLine)
				lastrun.Confirm(p, &f)
			}
			f.AddFix(fix.Text("Save the script with LF line endings."))
		case strings.HasPrefix(shebang, "#!"):
			f.Summary = "the interpreter of " + file + " is not in the image"
			f.AddEvidence(firstLine)
			f.AddFix(fix.Text("Change the script's #! line to an interpreter that is in the image."))
		default:
			f.Summary = file + " exists, but its interpreter or dynamic loader does not"
			f.AddFix(fix.Text("For a script, check the #! line and look for CRLF line endings. For a binary, link it statically or use an image with the C library that it was built for."))
		}
		p.Report(f)
	},
}
