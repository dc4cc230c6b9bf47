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
		Title: "It writes where it may not",
		Meaning: `The program writes to the root file system under readOnlyRootFilesystem, to a read-only mount, or
			into a ConfigMap or Secret, which are always read-only.`,
		Confirm:  `The failed write is what ended the run, and the spec shows the setting that covers its path.`,
		Fix:      `Mount a writable volume, such as an emptyDir, at that path. The setting can stay.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.SecurityContext,
	Check: lastrun.OnClue(logread.ReadOnly, func(p *rule.Pass, clue *logread.Clue) {
		file := cmp.Or(spec.AbsolutePath(p, clue.Path), "a file")
		f := lastrun.NewFinding(p, clue, "")
		m, mounted := spec.MountAt(p, clue.Path)
		context := p.Container.SecurityContext
		switch because := "cannot write " + file + ", because "; {
		case mounted && (m.Volume.ConfigMap != nil || m.Volume.Secret != nil || m.Volume.Projected != nil || m.Volume.DownwardAPI != nil):
			f.Summary = because + fmt.Sprintf("volume %s is always read-only", m.Name)
			f.AddEvidence(p.Evidencef("spec", "volume %s at %s is filled by the kubelet", m.Name, m.MountPath))
			f.AddFix(fix.Text("Write elsewhere, or copy its files into an emptyDir first."))
			lastrun.Confirm(p, &f)
		case mounted && (m.ReadOnly || m.Volume.PersistentVolumeClaim != nil && m.Volume.PersistentVolumeClaim.ReadOnly):
			f.Summary = because + fmt.Sprintf("volume %s is mounted readOnly", m.Name)
			f.AddEvidence(p.Evidencef("spec", "volume %s at %s has readOnly: true", m.Name, m.MountPath))
			f.AddFix(fix.Text("Drop readOnly from that mount, or write elsewhere."))
			lastrun.Confirm(p, &f)
		case mounted:
			f.Summary = because + fmt.Sprintf("the storage of volume %s refuses", m.Name)
			f.AddEvidence(p.Evidencef("spec", "volume %s is mounted writable at %s", m.Name, m.MountPath))
			f.AddFix(fix.Text("Check the storage: a disk is remounted read-only after I/O errors."))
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
				f.AddFix(fix.Text("Mount a writable volume where it writes."))
			}
		case kube.Partial(p.Pod):
			f.Confidence, f.Summary = report.Possible, "cannot write "+file+", which is on a read-only file system"
			f.AddFix(fix.Text("If readOnlyRootFilesystem is set, mount a writable volume there."))
		default:
			f.Confidence, f.Summary = report.Possible, "cannot write "+file+", which is on a read-only file system"
			f.AddEvidence(p.Evidencef("spec", "no setting of the pod makes that path read-only"))
			f.AddFix(fix.Text("Write elsewhere. Only a privileged container may write to /proc and /sys."))
		}
		p.Report(f)
	}),
}
