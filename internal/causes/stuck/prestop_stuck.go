package stuck

import (
	"fmt"
	"regexp"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/report"
)

var waitsForSomething = regexp.MustCompile(`(?i)\b(while|until|sleep|tail -f)\b|wait|drain`)

var prestopStuck = &rule.Cause{
	ID: "prestop-stuck",
	Doc: rule.Doc{
		Title: "Its preStop hook has not returned",
		Meaning: `The kubelet sends no signal until the hook ends or the grace period does. The wait may be
			deliberate, as when a database hands over its data, so this is a warning. It cannot explain a
			pod that is past its deadline.`,
		Confirm: `The pod is over a minute into its grace period, a running container has a hook that is not
			a plain pause, and no Event or log line shows that the hook has ended. The API does not record
			a hook's success, so only a node capture, which shows the hook's process, confirms it.`,
		Fix:      `Give the hook what it waits for, and bound its wait. A second delete with a shorter grace period does not interrupt it.`,
		Statuses: []string{"Terminating"},
	},
	On:        rule.Terminating,
	Explains:  []report.Cause{"within-grace", "sigterm-ignored"},
	ConfirmIf: captureIsConclusive,
	Check: func(p *rule.Pass) {
		if !slowToStop(p) {
			return
		}
		for _, c := range stillRunning(p) {
			if state, _ := preStopState(p, c); state != hookRunning {
				continue
			}
			hook := spec.DescribeHook(preStop(c))
			if loggedShutdown(p, c) && !waitsForSomething.MatchString(hook) || runsOnNode(p, c) == evidence.Absent {
				continue
			}
			f := rule.Finding{Confidence: report.Possible, Severity: report.Warning, Summary: fmt.Sprintf("the preStop hook of %s has not returned", c.Name)}
			if waitsForSomething.MatchString(hook) {
				f.Confidence = report.Likely
			}
			f.AddEvidence(p.Evidencef("spec", "preStop: %s", hook))
			if in, ok := processesOfContainer(p, c); ok && preStop(c).Exec != nil {
				if process, exact := hookProcess(p, in, preStop(c).Exec.Command); process != nil {
					f.Confidence = map[bool]report.Confidence{true: report.Confirmed, false: report.Likely}[exact]
					f.AddEvidence(in.evidencef("the hook is %s, and has run for %s", nameProcess(process), phrase.Duration(process.Age)))
				}
			}
			lowerIfAmbiguous(p, &f, c)
			f.AddEvidence(describeWait(p, c.Name))
			f.AddFix(fix.Text("Give the hook what it waits for, and bound its wait."))
			p.Report(f)
			return
		}
	},
}
