package diagnose

import (
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var poststartFailed = &Cause{
	ID: "poststart-failed",
	Doc: Doc{
		Title: "Its postStart hook fails",
		Meaning: `The kubelet kills a container whose postStart hook fails. The application is not at fault,
			and its log shows nothing. Current kubelets keep the hook's output in their own log.`,
		Confirm: `A FailedPostStartHook Event or the container's status says so, and a signal ended the run.`,
		Fix:     `Correct the hook. It runs alongside the entry point, so it must wait for whatever it needs from the application.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		e := p.ending()
		if e.by != failedHook {
			return
		}
		f := Finding{Confidence: report.Likely, Summary: "its postStart hook fails, so the kubelet kills it"}
		if hooks := p.container.Lifecycle; hooks != nil && hooks.PostStart != nil {
			f.prove(p.here("spec", "postStart: %s", describeHook(hooks.PostStart)))
		}
		if e.event == nil {
			_, message := p.container.Waiting()
			f.prove(p.here("status", "%s", message))
		} else {
			f.prove(p.quoteEvent(e.event))
		}
		// A program that ends by itself takes its hook with it.
		if _, timed := podstate.Lifetime(e.run); timed && podstate.Signalled(e.run) && (e.event == nil || during(e.event, e.run)) {
			f.Confidence = report.Confirmed
		}
		f.advise(step("Correct the hook, or move its work into the entry point."), p.kubeletLog("See the hook's own output."))
		p.Report(f)
	},
}
