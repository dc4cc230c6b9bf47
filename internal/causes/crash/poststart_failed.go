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
		Title: "PostStartHookError: the postStart hook fails",
		Meaning: `The pod shows PostStartHookError or CrashLoopBackOff. The kubelet kills a container whose postStart hook fails. The application is not at
			fault, and its log shows no error. Current kubelets write the hook's output only to their own log.`,
		Confirm:  `A FailedPostStartHook Event or the container's status reports the failure, and the container was stopped by a signal.`,
		Fix:      `Correct the hook. It starts at the same time as the entry point, so it must wait for anything that it needs from the application.`,
		Statuses: []string{"PostStartHookError", "CrashLoopBackOff"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Hooks,
	Check: func(p *rule.Pass) {
		ended := lastrun.TerminationOf(p)
		if ended.By != lastrun.FailedHook {
			return
		}
		f := rule.Finding{Confidence: report.Likely, Summary: "the postStart hook fails, so the kubelet kills the container"}
		if hooks := p.Container.Lifecycle; hooks != nil && hooks.PostStart != nil {
			f.AddEvidence(p.Evidencef("spec", "postStart: %s", spec.DescribeHook(hooks.PostStart)))
		}
		if ended.Event == nil {
			_, message := p.Container.Waiting()
			f.AddEvidence(p.Evidencef("status", "%s", message))
		} else {
			f.AddEvidence(kube.QuoteEvent(p, ended.Event))
		}
		// A hook also fails when the program exits by itself, so only a signal confirms the cause.
		if _, timed := podstate.Lifetime(ended.Run); timed && podstate.Signalled(ended.Run) && (ended.Event == nil || kube.DuringRun(ended.Event, ended.Run)) {
			f.Confidence = report.Confirmed
		}
		f.AddFix(fix.Text("Correct the hook, or move its work into the entry point."), fix.KubeletLog(p, "Read the hook's output in the kubelet's log."))
		p.Report(f)
	},
}
