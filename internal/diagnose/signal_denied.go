package diagnose

import (
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

var (
	signalRefused = regexp.MustCompile(`(?i)(?:unable to signal init|kill container|send signal|can(?:no|')t kill)[^"]*?(?:permission denied|operation not permitted)`)
	signalAudit   = regexp.MustCompile(`apparmor="DENIED" operation="signal".*? profile="([^"]+)"|avc: +denied +\{ sig(?:kill|nal) \}.*? tcontext=(\S+)`)
)

var signalDenied = &Cause{
	ID: "signal-denied",
	Doc: Doc{
		Title: "A security profile forbids the runtime's signal",
		Meaning: `The container's AppArmor or SELinux profile does not let the runtime signal it, so neither
			SIGTERM nor SIGKILL arrives. It holds every pod with that profile on the node.`,
		Confirm: `The kubelet's error says that the signal was refused. A node capture adds the profile, and the kernel's record of the denial.`,
		Fix:     `Correct the profile, or upgrade the runtime that ships it. An unconfined shell on the node can still kill the processes.`,
	},
	On:       deleting,
	Explains: append([]report.Cause{"runtime-hung", "within-grace", "sigterm-ignored"}, nodeCauses...),
	Check: func(p *Pass) {
		if p.reached(report.Network) {
			return
		}
		node := p.pod.Spec.NodeName
		f := Finding{Confidence: report.Likely, Culprit: evidence.Nodes.Ref("", node)}
		refused := func(e *corev1.Event) bool { return e.Reason == "FailedKillPod" && signalRefused.MatchString(e.Message) }
		if m := p.kubeletSaid(signalRefused); m != nil {
			f.prove(p.quoteKubelet("%s", m[0]))
		} else if p.nodeOf(p.pod).lost() {
			return
		} else if e := p.lastEvent(p.pod, refused); e != nil {
			f.prove(p.here("event", "%s", signalRefused.FindString(e.Message)))
		} else {
			return
		}
		profile := "a security profile"
		s, captured := p.site()
		var processes []*capture.Process
		if captured {
			processes = s.processesOf(p.uid())
		}
		if len(processes) > 0 && processes[0].Profile != "" {
			profile = "profile " + processes[0].Profile
			for _, line := range slices.Backward(s.KernelLog) {
				if m := signalAudit.FindStringSubmatch(line); m != nil && m[1]+m[2] == processes[0].Profile {
					f.Confidence = report.Confirmed
					f.prove(seen("kernel "+node, "%s", m[0]))
					break
				}
			}
		}
		f.Summary = fmt.Sprintf("%s on %s forbids the runtime's signal", profile, node)
		f.advise(step("Correct the profile, or upgrade the runtime that ships it."))
		if len(processes) > 0 {
			f.advise(s.run("For this pod, send the signal yourself.", "kill -KILL %s", pids(processes)))
		} else {
			p.suggestCapture(&f, "Find the profile")
		}
		p.Report(f)
	},
}
