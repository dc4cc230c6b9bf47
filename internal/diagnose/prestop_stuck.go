package diagnose

import (
	"fmt"
	"regexp"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

var waitsForSomething = regexp.MustCompile(`(?i)\b(while|until|sleep|tail -f)\b|wait|drain`)

var prestopStuck = &Cause{
	ID: "prestop-stuck",
	Doc: Doc{
		Title: "Its preStop hook has not returned",
		Meaning: `The kubelet sends no signal until the hook ends or the grace period does. The wait may be
			deliberate, as when a database hands over its data, so this is a warning. It cannot explain a
			pod that is past its deadline.`,
		Confirm: `The pod is over a minute into its grace period, a running container has a hook that is not
			a plain pause, and no Event or log line shows that the hook has ended. The API does not record
			a hook's success, so only a node capture, which shows the hook's process, confirms it.`,
		Fix: `Give the hook what it waits for, and bound its wait. A second delete with a shorter grace period does not interrupt it.`,
	},
	On:       deleting,
	Explains: []report.Cause{"within-grace", "sigterm-ignored"},
	Check: func(p *Pass) {
		if !p.slowToStop() {
			return
		}
		for _, c := range p.stillRunning() {
			if state, _ := p.preStopState(c); state != hookOpen {
				continue
			}
			hook := describeHook(preStop(c))
			if p.saysItStops(c) && !waitsForSomething.MatchString(hook) || p.runsOnNode(c) == evidence.Absent {
				continue
			}
			f := Finding{Confidence: report.Possible, Severity: report.Warning, Summary: fmt.Sprintf("the preStop hook of %s has not returned", c.Name)}
			if waitsForSomething.MatchString(hook) {
				f.Confidence = report.Likely
			}
			f.prove(p.here("spec", "preStop: %s", hook))
			if in, ok := p.lookInside(c); ok && preStop(c).Exec != nil {
				if process, exact := p.hookProcess(in, preStop(c).Exec.Command); process != nil {
					f.Confidence = map[bool]report.Confidence{true: report.Confirmed, false: report.Likely}[exact]
					f.prove(in.saw("the hook is %s, and has run for %s", nameProcess(process), phrase.Duration(process.Age)))
				}
			}
			p.doubtWhich(&f, c)
			f.prove(p.describeWait(c.Name))
			f.advise(step("Give the hook what it waits for, and bound its wait."))
			p.Report(f)
			return
		}
	},
}
