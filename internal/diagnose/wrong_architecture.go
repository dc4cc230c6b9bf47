package diagnose

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/report"
)

const exitIllegalInstruction = 128 + 4

var wrongArchitecture = &Cause{
	ID: "wrong-architecture",
	Doc: Doc{
		Title: "The program was built for another processor",
		Meaning: `"exec format error" is a binary for another architecture, as when an image is built on an ARM laptop.
			An illegal instruction is one that the node's CPU lacks. A script with no #! line gives the first error too.`,
		Confirm: `The log or the runtime reports it, or SIGILL ended the run. The report gives the node's architecture.`,
		Fix:     `Publish the image for that architecture, or select nodes by kubernetes.io/arch.`,
	},
	On: crashing | unstartable,
	Check: func(p *Pass) {
		node, arch := p.nodeOf(p.pod), "the node's processor"
		if object, ok := node.node.Get(); ok {
			arch = cmp.Or(object.Status.NodeInfo.Architecture, arch)
		}
		var f Finding
		if clue := p.startClue(logread.WrongArchitecture); clue != nil {
			// A ConfigMap's text is no binary, for any processor.
			if c, mounted := p.configAt(clue.Path); mounted && p.valueOf(c).Or("") != "" && !strings.HasPrefix(p.valueOf(c).Or(""), "#!") {
				return
			}
			f = p.fromClue(cmp.Or(clue.Path, "its program") + " is not built for " + arch)
			if !strings.Contains(strings.ToLower(clue.Text), "format") {
				f.Summary = "it uses an instruction that the CPU of " + node.name + " lacks"
			}
			if slices.Contains([]string{".sh", ".py", ".rb", ".js"}, path.Ext(clue.Path)) {
				f.advise(step("If the script has no #! line, add one. Otherwise its interpreter is at fault."))
			}
		} else if e := p.ending(); e.by == itself && e.run != nil && e.run.ExitCode == exitIllegalInstruction && !p.read().fatal() {
			f = Finding{Confidence: report.Possible, Summary: "it uses an instruction that the CPU of " + node.name + " lacks"}
			f.prove(p.describeRun(e.run))
		} else {
			return
		}
		if node.node.Present() {
			f.prove(seen("node "+node.name, "%s is %s", node.name, arch))
		}
		f.advise(step("Build %s for %s, or pin the pod to nodes that fit.", p.container.Image, arch))
		p.Report(f)
	},
}
