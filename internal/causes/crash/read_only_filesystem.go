package crash

import (
	"cmp"
	"fmt"
	"path"
	"regexp"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

// kernelPath is read-only in any container that is not privileged, whatever its root is.
var kernelPath = regexp.MustCompile(`^/(proc|sys)(/|$)`)

var readOnlyFilesystem = &rule.Cause{
	ID: "read-only-filesystem",
	Doc: rule.Doc{
		Title: "Read-only file system",
		Meaning: `The pod shows CrashLoopBackOff or Error. The program writes to the root file system while readOnlyRootFilesystem is set, to a volume that is
			mounted readOnly, or to a ConfigMap or Secret volume, which is always read-only.`,
		Confirm:  `The log ends with the failed write, and the spec has a setting that makes that path read-only.`,
		Fix:      `Mount a writable volume, such as an emptyDir, at that path. You can keep readOnlyRootFilesystem.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.SecurityContext,
	Check: lastrun.OnClue(logread.ReadOnly, func(p *rule.Pass, clue *logread.Clue) {
		file := cmp.Or(spec.AbsolutePath(p, clue.Path), "a file (the log gives no path)")
		f := lastrun.NewFinding(p, clue, "cannot write "+file+", which is on a read-only file system")
		m, mounted := spec.MountAt(p, clue.Path)
		context := p.Container.SecurityContext
		switch because := "cannot write " + file + ", because "; {
		case mounted && (m.Volume.ConfigMap != nil || m.Volume.Secret != nil || m.Volume.Projected != nil || m.Volume.DownwardAPI != nil):
			f.Summary = because + fmt.Sprintf("volume %s is always read-only", m.Name)
			f.AddEvidence(p.Evidencef("spec", "volume %s at %s is a configMap, secret, projected or downwardAPI volume", m.Name, m.MountPath))
			f.AddFix(fix.Text("Write to another path, or first copy the volume's files into an emptyDir."))
			lastrun.Confirm(p, &f)
		case mounted && (m.ReadOnly || m.Volume.PersistentVolumeClaim != nil && m.Volume.PersistentVolumeClaim.ReadOnly):
			f.Summary = because + fmt.Sprintf("volume %s is mounted readOnly", m.Name)
			f.AddEvidence(p.Evidencef("spec", "volume %s at %s has readOnly: true", m.Name, m.MountPath))
			f.AddFix(fix.Text("Remove readOnly from that volume or its mount, or write to another path."))
			lastrun.Confirm(p, &f)
		case mounted:
			f.Summary = because + fmt.Sprintf("the storage behind volume %s is read-only", m.Name)
			f.AddEvidence(p.Evidencef("spec", "volume %s is mounted writable at %s", m.Name, m.MountPath))
			f.AddFix(fix.Text("Check the storage for I/O errors, which can make the kernel remount a disk read-only."))
		case context != nil && spec.IsSet(context.ReadOnlyRootFilesystem) && !kernelPath.MatchString(file):
			f.Summary = because + "readOnlyRootFilesystem is set"
			if path.IsAbs(file) {
				f.AddEvidence(p.Evidencef("spec", "no volume is mounted at %s", spec.WritableDir(file)))
				if path.Dir(file) == "/" && path.Ext(file) != "" {
					f.AddFix(fix.Text("Move that file into a writable volume, such as an emptyDir."))
				} else {
					f.AddFix(fix.Text("Mount a writable volume at %s.", spec.WritableDir(file)))
				}
				lastrun.Confirm(p, &f)
			} else {
				f.AddFix(fix.Text("Find out which directory the program writes to, and mount a writable volume there."))
			}
		case kube.Partial(p.Pod):
			f.Confidence = report.Possible
			f.AddFix(fix.Text("If readOnlyRootFilesystem is set, mount a writable volume at that path."))
		default:
			f.Confidence = report.Possible
			f.AddEvidence(p.Evidencef("spec", "no read-only setting in the spec is known to cover that path"))
			f.AddFix(fix.Text("Write to another path. Only a privileged container is allowed to write to /proc and /sys."))
		}
		p.Report(f)
	}),
}
