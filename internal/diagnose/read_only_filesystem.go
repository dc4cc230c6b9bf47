package diagnose

import (
	"cmp"
	"fmt"
	"path"
	"regexp"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/report"
)

// kernelPath is read-only in any container that is not privileged, whatever its root is.
var kernelPath = regexp.MustCompile(`^/(proc|sys)(/|$)`)

var readOnlyFilesystem = &Cause{
	ID: "read-only-filesystem",
	Doc: Doc{
		Title: "It writes where it may not",
		Meaning: `The program writes to the root file system under readOnlyRootFilesystem, to a read-only mount, or
			into a ConfigMap or Secret, which are always read-only.`,
		Confirm: `The failed write is what ended the run, and the spec shows the setting that covers its path.`,
		Fix:     `Mount a writable volume, such as an emptyDir, at that path. The setting can stay.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		clue := p.clue(logread.ReadOnly)
		if clue == nil {
			return
		}
		file := cmp.Or(p.absolute(clue.Path), "a file")
		f := p.fromClue("")
		m, mounted := p.mountAt(clue.Path)
		context := p.container.SecurityContext
		switch because := "cannot write " + file + ", because "; {
		case mounted && (m.volume.ConfigMap != nil || m.volume.Secret != nil || m.volume.Projected != nil || m.volume.DownwardAPI != nil):
			f.Summary = because + fmt.Sprintf("volume %s is always read-only", m.Name)
			f.prove(p.here("spec", "volume %s at %s is filled by the kubelet", m.Name, m.MountPath))
			f.advise(step("Write elsewhere, or copy its files into an emptyDir first."))
			p.corroborate(&f)
		case mounted && (m.ReadOnly || m.volume.PersistentVolumeClaim != nil && m.volume.PersistentVolumeClaim.ReadOnly):
			f.Summary = because + fmt.Sprintf("volume %s is mounted readOnly", m.Name)
			f.prove(p.here("spec", "volume %s at %s has readOnly: true", m.Name, m.MountPath))
			f.advise(step("Drop readOnly from that mount, or write elsewhere."))
			p.corroborate(&f)
		case mounted:
			f.Summary = because + fmt.Sprintf("the storage of volume %s refuses", m.Name)
			f.prove(p.here("spec", "volume %s is mounted writable at %s", m.Name, m.MountPath))
			f.advise(step("Check the storage: a disk is remounted read-only after I/O errors."))
		case context != nil && isSet(context.ReadOnlyRootFilesystem) && !kernelPath.MatchString(file):
			f.Summary = because + "readOnlyRootFilesystem is set"
			if path.IsAbs(file) {
				f.prove(p.here("spec", "no volume is mounted at %s", writableDir(file)))
				if path.Dir(file) == "/" && path.Ext(file) != "" {
					f.advise(step("Move that file into a writable volume, such as an emptyDir."))
				} else {
					f.advise(step("Mount a writable volume at %s.", writableDir(file)))
				}
				p.corroborate(&f)
			} else {
				f.advise(step("Mount a writable volume where it writes."))
			}
		case partial(p.pod):
			f.Confidence, f.Summary = report.Possible, "cannot write "+file+", which is on a read-only file system"
			f.advise(step("If readOnlyRootFilesystem is set, mount a writable volume there."))
		default:
			f.Confidence, f.Summary = report.Possible, "cannot write "+file+", which is on a read-only file system"
			f.prove(p.here("spec", "no setting of the pod makes that path read-only"))
			f.advise(step("Write elsewhere. Only a privileged container may write to /proc and /sys."))
		}
		p.Report(f)
	},
}
