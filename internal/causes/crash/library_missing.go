package crash

import (
	"cmp"
	"path"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
)

var libraryMissing = &rule.Cause{
	ID: "library-missing",
	Doc: rule.Doc{
		Title: "A shared library, module or class is not in the image",
		Meaning: `The program is there and something that it loads is not. A missing shared library exits 127, like a
			missing command. A volume mounted over the program's folder hides its modules too.`,
		Confirm:  `The loader's or the language's own error ended the run.`,
		Fix:      `Add it to the image, and build against the same base image that runs it.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On: rule.Crashing,
	Check: func(p *rule.Pass) {
		clue := lastrun.StartClue(p, logread.LibraryMissing)
		if clue == nil {
			return
		}
		name := cmp.Or(clue.Name, "a library that it loads")
		f := lastrun.NewFinding(p, clue, name+" is not in the image")
		if m, hidden := spec.MountAt(p, clue.Name); hidden && path.IsAbs(clue.Name) {
			f.Summary = name + " is not in volume " + m.Name
			f.AddEvidence(p.Evidencef("spec", "volume %s hides what the image has at %s", m.Name, m.MountPath))
		}
		lastrun.AddStackFrame(p, &f)
		f.AddFix(fix.Text("Add %s to image %s.", name, p.Container.Image))
		p.Report(f)
	},
}
