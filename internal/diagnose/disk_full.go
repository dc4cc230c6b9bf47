package diagnose

import (
	"cmp"
	"fmt"
	"path"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
)

var diskFull = &Cause{
	ID: "disk-full",
	Doc: Doc{
		Title:   "No space is left where it writes",
		Meaning: `One of its volumes is full, out of bytes or of inodes; or the node's own disk is.`,
		Confirm: `The failed write ended the run. Its path leads to the volume; with no full path, the container's only writable volume is named.`,
		Fix:     `Grow the claim or the sizeLimit, or delete data.`,
	},
	On: crashing | unready,
	Check: func(p *Pass) {
		clue := p.clue(logread.DiskFull)
		if clue == nil {
			return
		}
		f := p.fromClue("no space is left on the disk of " + p.pod.Spec.NodeName)
		file := p.absolute(clue.Path)
		m, found := p.mountAt(file)
		if !path.IsAbs(file) {
			m, found = p.likeliestDataVolume()
		}
		switch {
		case !found && file == "/dev/shm" || path.Dir(file) == "/dev/shm" && !found:
			f.Summary = "/dev/shm is full, at its default of 64Mi"
			f.advise(step("Mount an emptyDir with medium: Memory at /dev/shm."))
		case !found:
			f.prove(p.here("spec", "%s is in no volume", cmp.Or(file, "what it writes")))
			f.advise(step("Free space on the node, or give the data a volume."))
		case claimOf(p.pod, m.volume) != "":
			name := claimOf(p.pod, m.volume)
			f.Summary, f.Culprit = fmt.Sprintf("volume %s (claim %s) is full", m.Name, name), evidence.Claims.Ref(p.pod.Namespace, name)
			if claim, ok := evidence.Claims.Get(p.Reader, p.pod.Namespace, name).Get(); ok {
				f.prove(seen("claim "+p.pod.Namespace+"/"+name, "%s has %s, mounted at %s", name, claim.Status.Capacity.Storage().String(), m.MountPath))
			}
			f.advise(p.kubectl("Delete data, or raise the claim's request for storage:", p.pod.Namespace, "edit", argument(f.Culprit)))
		case m.volume.EmptyDir != nil && m.volume.EmptyDir.SizeLimit != nil:
			f.Summary = fmt.Sprintf("volume %s is full, at its sizeLimit of %s", m.Name, m.volume.EmptyDir.SizeLimit.String())
			f.prove(p.here("spec", "volume %s is mounted at %s", m.Name, m.MountPath))
			f.advise(step("Raise the sizeLimit of volume %s, or write less.", m.Name))
		default:
			f.Summary = fmt.Sprintf("volume %s is full", m.Name)
			f.prove(p.here("spec", "volume %s is mounted at %s", m.Name, m.MountPath))
			f.advise(step("Free space on the storage behind volume %s.", m.Name))
		}
		p.Report(f)
	},
}
