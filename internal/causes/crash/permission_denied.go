package crash

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
)

const firstUnprivilegedPort = 1024

var permissionDenied = &rule.Cause{
	ID: "permission-denied",
	Doc: rule.Doc{
		Title: "Permission denied: the container's user cannot access a file or listen on a port",
		Meaning: `The pod shows CrashLoopBackOff or Error. The container's user has no permission for a path, or is not allowed to listen on a port below
			1024.`,
		Confirm: `The log ends with the refusal, and the path or the port is known; if not, the cause is app-error. The report traces the path to its volume,
			and gives the user ID and fsGroup where the pod shows them.`,
		Fix:      `Set fsGroup for a PVC, loosen defaultMode for a Secret, mount an emptyDir over a directory of the image, or listen on a higher port.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.SecurityContext,
	Check: lastrun.OnClue(logread.PermissionDenied, func(p *rule.Pass, clue *logread.Clue) {
		user := describeUser(p)
		if clue.Path == "" && clue.Port == 0 && strings.Contains(strings.ToLower(clue.Text), "bind") {
			if ports := spec.OfferedPorts(p.Container.Container); len(ports) > 0 {
				clue.Port = int(slices.Min(ports))
			}
		}
		if clue.Path == "" && clue.Port > 0 && clue.Port < firstUnprivilegedPort {
			f := lastrun.NewFinding(p, clue, fmt.Sprintf("%s may not listen on the privileged port %d", user, clue.Port))
			f.AddEvidence(p.Evidencef("spec", "it runs as %s", user))
			f.AddFix(fix.Text("Listen on a port from 1024 up, and point the Service's targetPort there."),
				fix.Text("Or set the pod's sysctl net.ipv4.ip_unprivileged_port_start to 0."))
			p.Report(f)
			return
		}
		file := cmp.Or(spec.AbsolutePath(p, clue.Path), "what the line names")
		f := lastrun.NewFinding(p, clue, fmt.Sprintf("%s may not use %s", user, file))
		group := "no fsGroup"
		if context := p.Pod.Spec.SecurityContext; context != nil && context.FSGroup != nil {
			group = fmt.Sprintf("fsGroup %d", *context.FSGroup)
		}
		m, mounted := spec.MountAt(p, clue.Path)
		if mounted {
			f.AddEvidence(p.Evidencef("spec", "it is in volume %s; the container runs as %s, with %s", m.Name, user, group))
		}
		switch {
		case !mounted && path.IsAbs(file):
			f.AddEvidence(p.Evidencef("spec", "it is in no volume; the container runs as %s", user))
			f.AddFix(fix.Text("Give that user the path in the image, or mount an emptyDir at %s.", spec.WritableDir(file)))
		case !mounted:
			f.AddFix(fix.Text("Grant that user what it needs, or run as another."))
		case len(spec.ConfigSources(m.Volume)) > 0:
			f.AddFix(fix.Text("Loosen the defaultMode of volume %s, or set fsGroup.", m.Name))
		case m.Volume.HostPath != nil || m.Volume.NFS != nil:
			f.AddFix(fix.Text("Change the owner on the storage itself: fsGroup does not apply to it."))
		default:
			f.AddFix(fix.Text("Set the pod's fsGroup, so that the kubelet gives it volume %s.", m.Name))
		}
		p.Report(f)
	}),
}

func describeUser(p *rule.Pass) string {
	var uid *int64
	if user := p.Container.Status.User; user != nil && user.Linux != nil {
		uid = &user.Linux.UID
	}
	own, shared := cmp.Or(p.Container.SecurityContext, &corev1.SecurityContext{}), cmp.Or(p.Pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	if uid = cmp.Or(own.RunAsUser, shared.RunAsUser, uid); uid != nil {
		return fmt.Sprintf("user %d", *uid)
	}
	return "the image's user"
}
