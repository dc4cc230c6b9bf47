package stuck

import (
	"fmt"
	"path"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

var cgroupFrozen = &rule.Cause{
	ID: "cgroup-frozen",
	Doc: rule.Doc{
		Title: "A frozen cgroup holds SIGKILL back",
		Meaning: `On cgroup v1 a frozen process acts on no signal until it is thawed. It shows state D, which
			looks like disk I/O, and needs no reboot. On v2 SIGKILL gets through, though a runtime may refuse to
			stop a container that it takes for paused.`,
		Confirm:  `A node capture shows the pod's processes in a frozen cgroup, and which cgroup was frozen itself.`,
		Fix:      `Thaw that cgroup. The pending signal then ends the processes.`,
		Statuses: []string{"Terminating"},
	},
	On:        rule.Terminating,
	Explains:  append([]report.Cause{"process-uninterruptible", "runtime-hung", "filesystem-hung"}, nodeCauses...),
	ConfirmIf: captureIsConclusive,
	Check: func(p *rule.Pass) {
		if s, ok := captureOfStuckPod(p); ok {
			if f, found := s.findFrozenCgroup(podUID(p)); found {
				p.Report(f)
			}
		}
	},
}

func (s nodeCapture) findFrozenCgroup(uid string) (rule.Finding, bool) {
	var (
		f     rule.Finding
		thaws []string
	)
	processes := s.processesOf(uid)
	for _, cgroup := range s.Frozen {
		for _, p := range processes {
			if !cgroup.Self || !strings.HasPrefix(p.Freezer+"/", cgroup.Path+"/") {
				continue
			}
			if thaws == nil {
				f.AddEvidence(s.evidencef("frozen: cgroup %s", path.Base(cgroup.Path)))
				state := "in it"
				if p.Pending.Has(capture.SIGKILL) {
					state = "in it, with SIGKILL pending"
				}
				f.AddEvidence(s.evidencef("%s is %s", nameProcess(p), state))
			}
			thaw := "echo THAWED >" + shellescape.Quote(path.Join(cgroup.Path, "freezer.state"))
			if s.CgroupV2 {
				thaw = "echo 0 >" + shellescape.Quote(path.Join(cgroup.Path, "cgroup.freeze"))
			}
			thaws = append(thaws, thaw)
			break
		}
	}
	f.Confidence, f.Summary = report.Confirmed, fmt.Sprintf("its cgroup on %s is frozen, so SIGKILL has no effect", s.node)
	if s.CgroupV2 {
		f.Confidence, f.Summary = report.Likely, fmt.Sprintf("its cgroup on %s is frozen", s.node)
	}
	f.AddFix(s.fixf("Thaw it; the kill then goes through.", "%s", strings.Join(thaws, " && ")))
	return f, len(thaws) > 0
}
