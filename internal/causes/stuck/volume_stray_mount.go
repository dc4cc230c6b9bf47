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
		Title: "Another mount inside a volume blocks its removal (device or resource busy)",
		Meaning: `The pod's containers have exited, so kubectl shows Completed or Error (Terminating before Kubernetes 1.31). The kubelet unmounts only what it
			mounted itself. A container propagated another mount to the host, or someone mounted one inside the volume, so the kubelet cannot remove the
			volume.`,
		Confirm:  `The node's mount table has a mount inside the volume's directory.`,
		Fix:      `Unmount it soon. Each time the kubelet tries to clear an emptyDir, it may also delete the files on a mount inside it.`,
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
		f := rule.Finding{Confidence: report.Confirmed, Summary: fmt.Sprintf("an extra mount on %s keeps volume %q from being removed", s.node, strays[0].volume)}
		_, proof, logged := unmountFailure(p, strays[0].volume)
		if logged {
			f.AddEvidence(proof)
		} else if strays[0].plugin == "csi" {
			// A driver may make such mounts itself, and undo them.
			f.Confidence = report.Possible
		}
		var (
			commands []string
			holders  []mountHolder
		)
		for _, m := range strays {
			f.AddEvidence(s.evidencef("%s (%s) is mounted at %s", m.Source, m.Type, shortPath(m.Point)))
			commands, holders = append(commands, "umount "+shellescape.Quote(m.Point)), append(holders, s.holders(m)...)
		}
		text, command := "Unmount the extra mount. The kubelet retries by itself.", strings.Join(commands, " && ")
		// The unmount of a recursive bind's children would reach the node's originals.
		if outer := strays[len(strays)-1]; outer.Shared != 0 && len(strays) > 1 {
			command = "mount --make-rslave " + shellescape.Quote(outer.Point) + " && " + command
		}
		if len(holders) > 0 && !slices.ContainsFunc(holders, func(h mountHolder) bool { return s.critical(h.Process) }) {
			f.AddEvidence(s.describeHolder(holders[0]))
			// The lazy form does not have to wait for the holder's exit.
			text, command = "Stop the processes that use the extra mount, and unmount it.", s.releaseCommand(holders)+"; "+strings.ReplaceAll(command, "umount ", "umount -l ")
		}
		f.AddFix(s.fixf(text, "%s", command))
		p.Report(f)
	},
}
