package crash

import (
	"regexp"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/report"
)

var appError = &rule.Cause{
	ID: "app-error",
	Doc: rule.Doc{
		Title:   "The application fails for a reason of its own",
		Meaning: `The program ended by itself, with an error that no other cause accounts for.`,
		Confirm: `Nothing shows that it was killed. The report quotes its termination message, or else the line of its
			log that says why it ended, which is often not the last; and the top stack frame in its own code.`,
		Fix:      `Act on the quoted error. If it began with a new version, roll that back.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On: rule.Crashing,
	Check: func(p *rule.Pass) {
		e, o := lastrun.TerminationOf(p), lastrun.OutputOf(p)
		if e.By != lastrun.Itself || e.Run == nil {
			return
		}
		var f rule.Finding
		switch {
		// A program that is sent a signal has not failed, whatever it said before.
		case podstate.Signalled(e.Run) && !o.Fatal(), e.Run.ExitCode == 0 && !o.Fatal():
			return
		case o.Clue != nil:
			f = lastrun.NewFinding(p, o.Clue, "fails with "+phrase.Clip(o.Clue.Text, rule.SummaryLimit))
			// The line is of a kind whose own rule could not bear it out.
			if o.Clue.Kind != logread.Failure || podstate.Signalled(e.Run) {
				f.Confidence = report.Possible
			}
		case len(o.Lines) > 0:
			f = rule.Finding{Confidence: report.Possible, Summary: "ends with " + lastrun.DescribeExit(e.Run) + ", and its log names no error"}
			lastrun.AddLastLine(p, &f)
		default:
			return
		}
		lastrun.AddStackFrame(p, &f)
		noteFreshVolume(p, &f)
		f.AddFix(fix.ContainerLog(p, "Act on that error. The whole log:"))
		p.Report(f)
	},
}

var wantsEmptyFolder = regexp.MustCompile(`(?i)lost\+found|(?:directory|folder|datadir)\b.*\b(?:not empty|has files in it)|data directory exists`)

// noteFreshVolume explains a program that will not initialise a claim which nobody has written to.
func noteFreshVolume(p *rule.Pass, f *rule.Finding) {
	if clue := lastrun.OutputOf(p).Clue; clue == nil || !wantsEmptyFolder.MatchString(clue.Text) {
		return
	}
	if m, ok := spec.LikeliestDataVolume(p); ok && m.SubPath+m.SubPathExpr == "" && kube.ClaimOf(p.Pod, m.Volume) != "" {
		f.AddEvidence(p.Evidencef("spec", "the root of volume %s is mounted at %s, and even a new file system holds lost+found", m.Name, m.MountPath))
		f.AddFix(fix.Text("If volume %s holds no data yet, mount it with a subPath. A new claim would fail alike.", m.Name))
	}
}
