package crash

import (
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

var poststartFailed = &rule.Cause{
	ID: "poststart-failed",
	Doc: rule.Doc{
		Title: "Its postStart hook fails",
		Meaning: `The kubelet kills a container whose postStart hook fails. The application is not at fault,
			and its log shows nothing. Current kubelets keep the hook's output in their own log.`,
		Confirm:  `A FailedPostStartHook Event or the container's status says so, and a signal ended the run.`,
		Fix:      `Correct the hook. It runs alongside the entry point, so it must wait for whatever it needs from the application.`,
		Statuses: []string{"PostStartHookError", "CrashLoopBackOff"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Hooks,
	Check: func(p *rule.Pass) {
		e := lastrun.TerminationOf(p)
		if e.By != lastrun.FailedHook {
			return
		}
		f := rule.Finding{Confidence: report.Likely, Summary: "its postStart hook fails, so the kubelet kills it"}
		if hooks := p.Container.Lifecycle; hooks != nil && hooks.PostStart != nil {
			f.AddEvidence(p.Evidencef("spec", "postStart: %s", spec.DescribeHook(hooks.PostStart)))
		}
		if e.Event == nil {
			_, message := p.Container.Waiting()
			f.AddEvidence(p.Evidencef("status", "%s", message))
		} else {
			f.AddEvidence(kube.QuoteEvent(p, e.Event))
		}
		// A program that ends by itself takes its hook with it.
		if _, timed := podstate.Lifetime(e.Run); timed && podstate.Signalled(e.Run) && (e.Event == nil || kube.DuringRun(e.Event, e.Run)) {
			f.Confidence = report.Confirmed
		}
		f.AddFix(fix.Text("Correct the hook, or move its work into the entry point."), fix.KubeletLog(p, "See the hook's own output."))
		p.Report(f)
	},
}
