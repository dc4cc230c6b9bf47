package stuck

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

var volumeStrayMount = &rule.Cause{
	ID: "volume-stray-mount",
	Doc: rule.Doc{
		Title: "Something is mounted inside one of its volumes",
		Meaning: `The kubelet unmounts only what it mounted. A mount that a container propagated to the host, or
			that someone made there, keeps it from removing the volume.`,
		Confirm:  `The node's mount table has a mount below the volume's own folder.`,
		Fix:      `Unmount it, soon: each of the kubelet's tries to empty an emptyDir may also delete the files on a mount inside it.`,
		Statuses: []string{"Terminating", "Completed", "Error"},
	},
	On:        rule.Terminating,
	Explains:  nodeCauses,
	ConfirmIf: captureIsConclusive,
	Check: func(p *rule.Pass) {
		s, ok := captureOfStuckPod(p)
		if !ok || p.Stage != report.Volumes {
			return
		}
		strays := slices.DeleteFunc(s.mountsOf(podUID(p)), func(m podMount) bool { return !m.stray() })
		if len(strays) == 0 {
			return
		}
		f := rule.Finding{Confidence: report.Confirmed, Summary: fmt.Sprintf("a stray mount on %s keeps volume %q from being removed", s.node, strays[0].volume)}
		_, proof, logged := unmountFailure(p, strays[0].volume)
		if logged {
			f.AddEvidence(proof)
		} else if strays[0].plugin == "csi" {
			// A driver may make such mounts itself, and undo them.
			f.Confidence = report.Possible
		}
		var (
			commands []string
			holds    []mountHolder
		)
		for _, m := range strays {
			f.AddEvidence(s.evidencef("%s (%s) is mounted at %s", m.Source, m.Type, shortPath(m.Point)))
			commands, holds = append(commands, "umount "+shellescape.Quote(m.Point)), append(holds, s.holders(m)...)
		}
		text, command := "Unmount it; the kubelet retries by itself.", strings.Join(commands, " && ")
		// The unmount of a recursive bind's children would reach the node's originals.
		if outer := strays[len(strays)-1]; outer.Shared != 0 && len(strays) > 1 {
			command = "mount --make-rslave " + shellescape.Quote(outer.Point) + " && " + command
		}
		if len(holds) > 0 && !slices.ContainsFunc(holds, func(h mountHolder) bool { return s.critical(h.Process) }) {
			f.AddEvidence(s.describeHolder(holds[0]))
			// The lazy form does not have to wait for the holder's exit.
			text, command = "Stop what uses it, and unmount it.", s.releaseCommand(holds)+"; "+strings.ReplaceAll(command, "umount ", "umount -l ")
		}
		f.AddFix(s.fixf(text, "%s", command))
		p.Report(f)
	},
}
