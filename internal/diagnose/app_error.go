package diagnose

import (
	"regexp"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var appError = &Cause{
	ID: "app-error",
	Doc: Doc{
		Title:   "The application fails for a reason of its own",
		Meaning: `The program ended by itself, with an error that no other cause accounts for.`,
		Confirm: `Nothing shows that it was killed. The report quotes its termination message, or else the line of its
			log that says why it ended, which is often not the last; and the top stack frame in its own code.`,
		Fix: `Act on the quoted error. If it began with a new version, roll that back.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		e, o := p.ending(), p.read()
		if e.by != itself || e.run == nil {
			return
		}
		var f Finding
		switch {
		// A program that is sent a signal has not failed, whatever it said before.
		case podstate.Signalled(e.run) && !o.fatal(), e.run.ExitCode == 0 && !o.fatal():
			return
		case o.clue != nil:
			f = p.fromClue("fails with " + phrase.Clip(o.clue.Text, summaryLimit))
			// The line is of a kind whose own rule could not bear it out.
			if o.clue.Kind != logread.Failure || podstate.Signalled(e.run) {
				f.Confidence = report.Possible
			}
		case len(o.lines) > 0:
			f = Finding{Confidence: report.Possible, Summary: "ends with " + describeExit(e.run) + ", and its log names no error"}
			f.prove(p.here("log", "its last line: %s", o.lines[len(o.lines)-1]))
		default:
			return
		}
		p.noteFrame(&f)
		p.noteFreshVolume(&f)
		f.advise(p.readLog("Act on that error. The whole log:"))
		p.Report(f)
	},
}

var wantsEmptyFolder = regexp.MustCompile(`(?i)lost\+found|(?:directory|folder|datadir)\b.*\b(?:not empty|has files in it)|data directory exists`)

// noteFreshVolume explains a program that will not initialise a claim which nobody has written to.
func (p *Pass) noteFreshVolume(f *Finding) {
	if clue := p.read().clue; clue == nil || !wantsEmptyFolder.MatchString(clue.Text) {
		return
	}
	if m, ok := p.likeliestDataVolume(); ok && m.SubPath+m.SubPathExpr == "" && claimOf(p.pod, m.volume) != "" {
		f.prove(p.here("spec", "the root of volume %s is mounted at %s, and even a new file system holds lost+found", m.Name, m.MountPath))
		f.advise(step("If volume %s holds no data yet, mount it with a subPath. A new claim would fail alike.", m.Name))
	}
}
