package diagnose

import (
	"cmp"
	"path"

	"github.com/podcause/podcause/internal/logread"
)

var libraryMissing = &Cause{
	ID: "library-missing",
	Doc: Doc{
		Title: "A shared library, module or class is not in the image",
		Meaning: `The program is there and something that it loads is not. A missing shared library exits 127, like a
			missing command. A volume mounted over the program's folder hides its modules too.`,
		Confirm: `The loader's or the language's own error ended the run.`,
		Fix:     `Add it to the image, and build against the same base image that runs it.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		clue := p.startClue(logread.LibraryMissing)
		if clue == nil {
			return
		}
		name := cmp.Or(clue.Name, "a library that it loads")
		f := p.fromClue(name + " is not in the image")
		if m, hidden := p.mountAt(clue.Name); hidden && path.IsAbs(clue.Name) {
			f.Summary = name + " is not in volume " + m.Name
			f.prove(p.here("spec", "volume %s hides what the image has at %s", m.Name, m.MountPath))
		}
		p.noteFrame(&f)
		f.advise(step("Add %s to image %s.", name, p.container.Image))
		p.Report(f)
	},
}
