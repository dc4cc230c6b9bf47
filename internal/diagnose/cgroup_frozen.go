package diagnose

import (
	"fmt"
	"path"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/report"
)

var cgroupFrozen = &Cause{
	ID: "cgroup-frozen",
	Doc: Doc{
		Title: "A frozen cgroup holds SIGKILL back",
		Meaning: `On cgroup v1 a frozen process acts on no signal until it is thawed. It shows state D, which
			looks like disk I/O, and needs no reboot. On v2 SIGKILL gets through, though a runtime may refuse to
			stop a container that it takes for paused.`,
		Confirm: `A node capture shows the pod's processes in a frozen cgroup, and which cgroup was frozen itself.`,
		Fix:     `Thaw that cgroup. The pending signal then ends the processes.`,
	},
	On:       deleting,
	Explains: append([]report.Cause{"process-uninterruptible", "runtime-hung", "filesystem-hung"}, nodeCauses...),
	Check: func(p *Pass) {
		if s, ok := p.site(); ok {
			if f, found := s.findFrozenCgroup(p.uid()); found {
				p.Report(f)
			}
		}
	},
}

func (s site) findFrozenCgroup(uid string) (Finding, bool) {
	var (
		f     Finding
		thaws []string
	)
	processes := s.processesOf(uid)
	for _, cgroup := range s.Frozen {
		for _, p := range processes {
			if !cgroup.Self || !strings.HasPrefix(p.Freezer+"/", cgroup.Path+"/") {
				continue
			}
			if thaws == nil {
				f.prove(s.saw("frozen: cgroup %s", path.Base(cgroup.Path)))
				state := "in it"
				if p.Pending.Has(capture.SIGKILL) {
					state = "in it, with SIGKILL pending"
				}
				f.prove(s.saw("%s is %s", nameProcess(p), state))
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
	f.advise(s.run("Thaw it; the kill then goes through.", "%s", strings.Join(thaws, " && ")))
	return f, len(thaws) > 0
}
