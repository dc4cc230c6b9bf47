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
		Title: "The pod's cgroup is frozen, so SIGKILL has no effect",
		Meaning: `The pod stays in Terminating. On cgroup v1, a frozen process does not act on any signal until it is thawed. ps shows state D, which looks
			like disk I/O, but no reboot is needed. On cgroup v2 SIGKILL still works, but the runtime may refuse to stop a container that it considers paused.`,
		Confirm:  `A node capture shows the pod's processes in a frozen cgroup. It also shows which cgroup was frozen: the container's, or one above it.`,
		Fix:      `Thaw that cgroup. The pending signal then kills the processes.`,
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
				f.AddEvidence(s.evidencef("cgroup %s is frozen", path.Base(cgroup.Path)))
				state := "in that cgroup"
				if p.Pending.Has(capture.SIGKILL) {
					state = "in that cgroup, with SIGKILL pending"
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
	f.Confidence, f.Summary = report.Confirmed, fmt.Sprintf("the pod's cgroup on %s is frozen, so SIGKILL has no effect", s.node)
	if s.CgroupV2 {
		f.Confidence, f.Summary = report.Likely, fmt.Sprintf("the pod's cgroup on %s is frozen", s.node)
	}
	f.AddFix(s.fixf("Thaw the cgroup, so that the processes can be killed.", "%s", strings.Join(thaws, " && ")))
	return f, len(thaws) > 0
}
