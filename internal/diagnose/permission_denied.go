package diagnose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/logread"
)

const firstOpenPort = 1024

var permissionDenied = &Cause{
	ID: "permission-denied",
	Doc: Doc{
		Title:   "A file or a privileged port is refused to its user",
		Meaning: `The container runs as a user who does not own the path, or who may not listen below port 1024.`,
		Confirm: `The refusal ended the run. The report follows the path to its volume, and gives the user and fsGroup from the security context.`,
		Fix:     `Set fsGroup for a claim, loosen defaultMode for a Secret, mount an emptyDir over a folder of the image, or listen on a higher port.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		clue := p.clue(logread.PermissionDenied)
		if clue == nil {
			return
		}
		user := p.describeUser()
		if clue.Path == "" && clue.Port == 0 && strings.Contains(strings.ToLower(clue.Text), "bind") {
			if ports := offeredPorts(p.container.Container); len(ports) > 0 {
				clue.Port = int(slices.Min(ports))
			}
		}
		if clue.Path == "" && clue.Port > 0 && clue.Port < firstOpenPort {
			f := p.fromClue(fmt.Sprintf("%s may not listen on the privileged port %d", user, clue.Port))
			f.prove(p.here("spec", "it runs as %s", user))
			f.advise(step("Listen on a port from 1024 up, and point the Service's targetPort there."),
				step("Or set the pod's sysctl net.ipv4.ip_unprivileged_port_start to 0."))
			p.Report(f)
			return
		}
		file := cmp.Or(p.absolute(clue.Path), "what the line names")
		f := p.fromClue(fmt.Sprintf("%s may not use %s", user, file))
		group := "no fsGroup"
		if context := p.pod.Spec.SecurityContext; context != nil && context.FSGroup != nil {
			group = fmt.Sprintf("fsGroup %d", *context.FSGroup)
		}
		m, mounted := p.mountAt(clue.Path)
		if mounted {
			f.prove(p.here("spec", "it is in volume %s; the container runs as %s, with %s", m.Name, user, group))
		}
		switch {
		case !mounted && path.IsAbs(file):
			f.prove(p.here("spec", "it is in no volume; the container runs as %s", user))
			f.advise(step("Give that user the path in the image, or mount an emptyDir at %s.", writableDir(file)))
		case !mounted:
			f.advise(step("Grant that user what it needs, or run as another."))
		case len(configSources(m.volume)) > 0:
			f.advise(step("Loosen the defaultMode of volume %s, or set fsGroup.", m.Name))
		case m.volume.HostPath != nil || m.volume.NFS != nil:
			f.advise(step("Change the owner on the storage itself: fsGroup does not apply to it."))
		default:
			f.advise(step("Set the pod's fsGroup, so that the kubelet gives it volume %s.", m.Name))
		}
		p.Report(f)
	},
}

func (p *Pass) describeUser() string {
	var uid *int64
	if user := p.container.Status.User; user != nil && user.Linux != nil {
		uid = &user.Linux.UID
	}
	own, shared := cmp.Or(p.container.SecurityContext, &corev1.SecurityContext{}), cmp.Or(p.pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	if uid = cmp.Or(own.RunAsUser, shared.RunAsUser, uid); uid != nil {
		return fmt.Sprintf("user %d", *uid)
	}
	return "the image's user"
}
