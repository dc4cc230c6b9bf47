package crash

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/report"
)

const exitIllegalInstruction = 128 + 4

var wrongArchitecture = &rule.Cause{
	ID: "wrong-architecture",
	Doc: rule.Doc{
		Title: "The program was built for another processor",
		Meaning: `"exec format error" is a binary for another architecture, as when an image is built on an ARM laptop.
			An illegal instruction is one that the node's CPU lacks. A script with no #! line gives the first error too.`,
		Confirm:  `The log or the runtime reports it, or SIGILL ended the run. The report gives the node's architecture.`,
		Fix:      `Publish the image for that architecture, or select nodes by kubernetes.io/arch.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "RunContainerError"},
	},
	On: rule.Crashing | rule.CannotStart,
	Check: func(p *rule.Pass) {
		node, arch := kube.NodeOf(p, p.Pod), "the node's processor"
		if object, ok := node.Node.Get(); ok {
			arch = cmp.Or(object.Status.NodeInfo.Architecture, arch)
		}
		var f rule.Finding
		if clue := lastrun.StartClue(p, logread.WrongArchitecture); clue != nil {
			// A ConfigMap's text is no binary, for any processor.
			if c, mounted := spec.ConfigAt(p, clue.Path); mounted && spec.ValueOf(p, c).Or("") != "" && !strings.HasPrefix(spec.ValueOf(p, c).Or(""), "#!") {
				return
			}
			f = lastrun.NewFinding(p, clue, cmp.Or(clue.Path, "its program")+" is not built for "+arch)
			if !strings.Contains(strings.ToLower(clue.Text), "format") {
				f.Summary = "it uses an instruction that the CPU of " + node.Name + " lacks"
			}
			if slices.Contains([]string{".sh", ".py", ".rb", ".js"}, path.Ext(clue.Path)) {
				f.AddFix(fix.Text("If the script has no #! line, add one. Otherwise its interpreter is at fault."))
			}
		} else if e := lastrun.TerminationOf(p); e.By == lastrun.Itself && e.Run != nil && e.Run.ExitCode == exitIllegalInstruction && !lastrun.OutputOf(p).Fatal() {
			f = rule.Finding{Confidence: report.Possible, Summary: "it uses an instruction that the CPU of " + node.Name + " lacks"}
			f.AddEvidence(lastrun.DescribeRun(p, e.Run))
		} else {
			return
		}
		if node.Node.Present() {
			f.AddEvidence(rule.NewEvidence("node", node.Name, "%s is %s", node.Name, arch))
		}
		f.AddFix(fix.Text("Build %s for %s, or pin the pod to nodes that fit.", p.Container.Image, arch))
		p.Report(f)
	},
}
