package diagnose

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

// FinalizerOwner says in a sentence whose finalizer on a pod it is, and how that
// controller is doing. It also asks for the controller's log, for a backup to hold.
func FinalizerOwner(s *evidence.Snapshot, pod *corev1.Pod, name string) (string, []evidence.Query) {
	r := newRun(s)
	p := r.newPass(podSubject(pod, deleting))
	text := "the pod has no such finalizer"
	for _, c := range p.controllersOf() {
		if c.Finalizer != name {
			continue
		}
		p.complaints(c)
		switch {
		case c.presence == nowhere && c.Known.Name != "":
			text = fmt.Sprintf("it belongs to %s, and no controller for it was found", c.Known.Name)
		case c.presence == nowhere:
			text = "no owner was found for it"
		case c.presence == unseen && c.name() == unnamedController:
			text = "no owner was found for it, and not every place could be read"
		default:
			state := map[presence]string{unseen: "could not be seen", stopped: "is down", working: "is running"}[c.presence]
			text = fmt.Sprintf("its owner is %s, which %s", c.name(), state)
		}
	}
	return text, r.Missing()
}
