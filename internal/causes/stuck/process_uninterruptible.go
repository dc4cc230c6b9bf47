package stuck

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/report"
)

var waitsForThaw = regexp.MustCompile(`percpu_rwsem_wait|sb_start_write|mnt_want_write`)

var processUninterruptible = &rule.Cause{
	ID: "process-uninterruptible",
	Doc: rule.Doc{
		Title: "A thread is blocked in the kernel, where SIGKILL cannot end it",
		Meaning: `The thread is in state D: it waits for a disk, a device, a driver or a frozen file system. It
			ends when that wait does, and no signal helps.`,
		Confirm:  `A node capture shows the thread and the kernel function that it waits in, and neither a frozen cgroup nor a hung NFS or FUSE mount.`,
		Fix:      `Restore what it waits for. If that cannot be done, drain and reboot the node.`,
		Statuses: []string{"Terminating"},
	},
	On:        rule.Terminating,
	Explains:  nodeCauses,
	ConfirmIf: captureIsConclusive,
	Check: func(p *rule.Pass) {
		s, ok := captureOfStuckPod(p)
		if !ok {
			return
		}
		// The freezer of cgroup v1 shows its processes in state D too.
		if _, frozen := s.findFrozenCgroup(podUID(p)); frozen && !s.CgroupV2 {
			return
		}
		if f, found := s.findBlockedThread(podUID(p)); found {
			p.Report(f)
		}
	},
}

func waitsForAnotherCause(function string) bool {
	return waitsForFuse.MatchString(function) || waitsForNFS.MatchString(function) || strings.Contains(function, "refrigerator")
}

func (s nodeCapture) findBlockedThread(uid string) (rule.Finding, bool) {
	for _, p := range s.processesOf(uid) {
		i := slices.IndexFunc(p.Threads, func(t capture.Thread) bool { return t.State == 'D' })
		if i < 0 {
			continue
		}
		t := p.Threads[i]
		wchan := cmp.Or(t.Wchan, "a function that is not shown")
		f := rule.Finding{Confidence: report.Likely, Summary: fmt.Sprintf("a thread of %s is blocked in the kernel on %s", p.Name, s.node)}
		f.AddEvidence(s.evidencef("thread %d of %s is in state D, in %s", t.TID, nameProcess(p), wchan))
		// With no SIGKILL behind it, the thread may be in the middle of ordinary I/O.
		if p.Pending.Has(capture.SIGKILL) || p.State == 'Z' {
			f.AddEvidence(s.evidencef("it was sent SIGKILL, and has not ended"))
			// Only the name of the function tells a device from a mount or a freezer.
			if functions := append([]string{t.Wchan}, t.Stack...); s.complete() && (t.Wchan != "" || len(t.Stack) > 0) && !slices.ContainsFunc(functions, waitsForAnotherCause) {
				f.Confidence = report.Confirmed
			}
		} else {
			f.Confidence = report.Possible
		}
		if len(t.Stack) > 0 {
			f.AddEvidence(s.evidencef("its stack: %s", phrase.Clip(strings.Join(t.Stack, " < "), 2*rule.SummaryLimit)))
		}
		if waitsForThaw.MatchString(wchan + strings.Join(t.Stack, " ")) {
			f.AddFix(fix.Text("It writes to a frozen file system. Thaw that with fsfreeze -u."))
		} else {
			f.AddFix(fix.Text("Restore the disk or device that it waits for; or reboot the node."))
		}
		return f, true
	}
	return rule.Finding{}, false
}
